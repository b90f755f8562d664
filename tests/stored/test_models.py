"""Model folders that earlier releases wrote. An archive is never rewritten: a format adds one."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from support.running import command

HERE = Path(__file__).parent


def stored_models():
    for path in sorted(HERE.glob("models-*.tar.xz")):
        with tarfile.open(path) as archive:
            names = [Path(name) for name in archive.getnames() if name.endswith("model.json")]
        yield from (f"{path.name.removesuffix('.tar.xz')}/{name.parent}" for name in names)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    for path in HERE.glob("models-*.tar.xz"):
        shutil.unpack_archive(path, folder / path.name.removesuffix(".tar.xz"), filter="data")
    return folder


@pytest.mark.parametrize("name", list(stored_models()))
def test_a_stored_model_answers_as_it_did_without_a_refit(name, unpacked, tmp_path, capsys):
    model, to = unpacked / name, tmp_path / "answers.csv"
    assert command("predict", model, model.parent / "new.csv", "--to", to, "--explain") == 0
    assert "Refitting" not in capsys.readouterr().err
    then = pd.read_csv(f"{model}.csv")
    pd.testing.assert_frame_equal(pd.read_csv(to)[then.columns], then, rtol=1e-5, atol=1e-6)
