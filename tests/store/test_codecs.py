"""The key of a table, on which its learners' keys rest, covers all that decides its features."""

import numpy as np
import pandas as pd

from sas_openml._core.dataset import Dataset, Origin
from sas_openml._store.artefacts import Store
from sas_openml._store.codecs import keep, pack_dataset


def test_another_version_of_the_encoders_library_gives_another_key(tmp_path, monkeypatch):
    encoder = tmp_path / "encoder"
    encoder.mkdir()
    features = pd.DataFrame({"remark": ["one text", "another text"]})
    origin = Origin(kind="table", location="")
    dataset = Dataset("t", features, np.ones(2), np.arange(2), (), origin, encoder=str(encoder))

    def key_under(version):
        monkeypatch.setattr("sas_openml._core.pretrained._library_versions", lambda: [version])
        return keep(Store(tmp_path / "store"), pack_dataset(dataset))

    assert key_under("5.0") == key_under("5.0")
    assert key_under("5.0") != key_under("5.1")
