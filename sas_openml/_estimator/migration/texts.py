"""What has become of the classes that encode the free text of a stored model."""

from typing import Any

from sas_openml._core.text_features import _Embeddings


def _embeddings(state: dict[str, Any]) -> _Embeddings:
    """Convert format 2's, which cut long texts off and kept nothing to know its encoder by."""
    embeddings = _Embeddings.__new__(_Embeddings)
    vars(embeddings).update(state, is_whole=False, identity=None, probed=None)
    return embeddings


FORMAT_2: dict[str, Any] = {"sas_openml._core.text_features:_Embeddings": _embeddings}
