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
_UNRECORDED = "unrecorded "


def resolve_loss(given: LossLike) -> Loss:
    if isinstance(given, str):
        if named := _NAMED.get(given.strip().lower()):
            return named
        if match := _PINBALL.fullmatch(given.strip()):
            return pinball(_quantile(match[1] or ""))
        given = _imported(given)
    loss = given if isinstance(given, Loss) else Loss(_plain_name(given), given)
    if loss.is_for_classes:  # tried now, so that a faulty one is refused before any training
        loss.costs(np.array([0.0, 1, 1]), np.array([[0.8, 0.2], [0.6, 0.4], [0.1, 0.9]]))
    else:
        loss.costs(np.array([1.0, 2.0, 4.0]), np.array([2.0, 2.0, 3.0]))
    return loss


def loss_name(given: LossLike) -> str:
    """Return the text that gives this loss again, or that says why none does."""
    if isinstance(given, str):
        return given
    for module in loss_modules(given):
        for name, value in vars(sys.modules.get(module, sys)).items():
            if value is given and module != "__main__":
                return f"{module}:{name}"
    return _UNRECORDED + (given.name if isinstance(given, Loss) else _plain_name(given))


def loss_modules(given: LossLike) -> tuple[str, ...]:
    """Return where its code is."""
    if isinstance(given, str):
        is_imported = given.strip().lower() not in _NAMED and not _PINBALL.fullmatch(given.strip())
        return (re.sub(r":.*|\.\w+$", "", given),) if is_imported else ()
    function = given.function if isinstance(given, Loss) else given
    while isinstance(function, partial):
        function = function.func
    return (getattr(function, "__module__", None) or type(function).__module__,)


def _plain_name(function: object) -> str:
    name = function.__name__ if inspect.isroutine(function) else type(function).__name__
    return "loss" if name in ("<lambda>", "partial") else name.replace("_", " ").strip()


def _quantile(text: str) -> float:
    if not re.fullmatch(r"0?[.,]\d*[1-9]\d*", text.strip()):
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
    if not {".", ":"} & set(path):
        hint = {"mae": "absolute", "mse": "squared", "rmse": "squared", "accuracy": "zero_one"}.get(
            path.lower(), path
        )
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
