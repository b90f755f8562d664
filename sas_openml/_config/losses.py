"""From what an experiment says of its loss to a `Loss`, and back."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from sas_openml._core.errors import InputError, describe, did_you_mean
from sas_openml._core.loss import ABSOLUTE, BRIER, LOG_LOSS, SQUARED, ZERO_ONE, Loss, pinball

LossLike = str | Loss | Callable[..., Any]
_NAMED = {
    "absolute": ABSOLUTE,
    "squared": SQUARED,
    "log_loss": LOG_LOSS,
    "brier": BRIER,
    "zero_one": ZERO_ONE,
}
_PINBALL = re.compile(r"pinball\s*(?::(.*))?", re.IGNORECASE)
_QUANTILE = re.compile(r"0?[.,]\d*[1-9]\d*")
_UNRECORDED = "unrecorded "
_OTHER_NAMES = {"mae": "absolute", "mse": "squared", "rmse": "squared", "accuracy": "zero_one"}
"""What people may call a loss, and ours that is then suggested."""


def resolve_loss(given: LossLike) -> Loss:
    """Return the loss that a name, an import path or a function stands for."""
    if isinstance(given, str):
        name = given.strip()
        if name.lower() in _NAMED:
            return _NAMED[name.lower()]
        pinball_name = _PINBALL.fullmatch(name)
        if pinball_name:
            return pinball(_quantile(pinball_name[1] or ""))
        given = _imported(given)
    loss = given if isinstance(given, Loss) else Loss(_plain_name(given), given)
    _try_out(loss)
    return loss


def loss_name(given: LossLike) -> str:
    """Return the text that gives this loss again, or that says why none does."""
    if isinstance(given, str):
        return given
    (module,) = loss_modules(given)
    if module != "__main__" and module in sys.modules:
        for name, value in vars(sys.modules[module]).items():
            if value is given:
                return f"{module}:{name}"
    name = given.name if isinstance(given, Loss) else _plain_name(given)
    return _UNRECORDED + name


def loss_modules(given: LossLike) -> tuple[str, ...]:
    """Return the module that holds the loss's code, or none for the name of a built-in."""
    if isinstance(given, str):
        name = given.strip()
        if name.lower() in _NAMED or _PINBALL.fullmatch(name):
            return ()
        module = re.sub(r":.*|\.\w+$", "", given)  # from module:object or module.object
        return (module,)
    function = given.function if isinstance(given, Loss) else given
    while isinstance(function, partial):
        function = function.func
    module = getattr(function, "__module__", None) or type(function).__module__
    return (module,)


def _try_out(loss: Loss) -> None:
    """Call a user's loss on three rows, so that a faulty one is refused before any training."""
    if loss.is_for_classes:
        target = np.array([0.0, 1.0, 1.0])
        predictions = np.array([[0.8, 0.2], [0.6, 0.4], [0.1, 0.9]])
    else:
        target = np.array([1.0, 2.0, 4.0])
        predictions = np.array([2.0, 2.0, 3.0])
    loss.costs(target, predictions)


def _plain_name(function: object) -> str:
    """Return what tables call a loss that is a bare function."""
    name = function.__name__ if inspect.isroutine(function) else type(function).__name__
    if name in ("<lambda>", "partial"):
        return "loss"
    return name.replace("_", " ").strip()


def _quantile(text: str) -> float:
    if not _QUANTILE.fullmatch(text.strip()):
        raise InputError(
            f"loss: pinball needs a quantile between 0 and 1, such as pinball:0.9, not {text!r}."
        )
    return float(text.replace(",", "."))


def _imported(path: str) -> Loss | Callable[..., Any]:
    if path.startswith(_UNRECORDED):
        raise InputError(
            f"the loss {path.removeprefix(_UNRECORDED)!r} was an object in no importable module. "
            "Define it in one, and name it as module:object."
        )
    if "." not in path and ":" not in path:
        hint = _OTHER_NAMES.get(path.lower(), path)
        raise InputError(
            f"unknown loss {path!r}. {did_you_mean(hint, [*_NAMED, 'pinball:0.9'])} "
            "Your own goes by module:object."
        )
    try:
        found = pkgutil.resolve_name(path)
    except Exception as error:
        raise InputError(f"cannot import the loss {path!r} ({describe(error)}).") from None
    if not (isinstance(found, Loss) or callable(found)):
        raise InputError(f"the loss {path!r} is neither a Loss nor a function.")
    return found  # type: ignore[no-any-return]
