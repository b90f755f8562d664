"""Does choosing a learner for each row beat using the single best learner?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sas_openml._version import __version__ as __version__

__all__ = [
    "Experiment",
    "InputError",
    "Loss",
    "Matrix",
    "Placing",
    "Results",
    "Router",
    "SelectorClassifier",
    "SelectorRegressor",
    "compare",
    "enter",
    "run",
    "upload",
]

if TYPE_CHECKING:
    from sas_openml._analysis import compare
    from sas_openml._analysis.placing import Placing
    from sas_openml._api.entering import enter
    from sas_openml._api.results import Results
    from sas_openml._api.running import run
    from sas_openml._api.uploading import upload
    from sas_openml._config.experiment import Experiment
    from sas_openml._core.errors import InputError
    from sas_openml._core.loss import Loss
    from sas_openml._core.matrix import Matrix
    from sas_openml._estimator import Router, SelectorClassifier, SelectorRegressor

# Loaded on first use, so that `sas-openml --help` imports no numerical library.
_HOMES = {
    "Experiment": "_config.experiment",
    "InputError": "_core.errors",
    "Loss": "_core.loss",
    "Matrix": "_core.matrix",
    "Placing": "_analysis.placing",
    "Results": "_api.results",
    "Router": "_estimator",
    "SelectorClassifier": "_estimator",
    "SelectorRegressor": "_estimator",
    "compare": "_analysis",
    "enter": "_api.entering",
    "run": "_api.running",
    "upload": "_api.uploading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = import_module(f"{__name__}.{_HOMES[name]}")
    return getattr(home, name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
