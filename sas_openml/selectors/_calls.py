"""Offer every method the same inputs, and tell which of them it read."""

import dis
import inspect
from typing import Any

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import ABSOLUTE, Loss
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Combiner, Method

_OPTIONAL = ("target", "predictions")


def fit_method(method: Method, rows: Rows, loss: Loss | None, prices: Floats | None = None) -> None:
    """Fit `method` on `rows`. `loss` is None where the costs were measured.

    `prices` holds each algorithm's mean price for a training row.
    """
    method.fit(rows.X, rows.costs, **offer(method, rows.target, rows.predictions, loss, prices))
    method.n_algorithms_ = rows.costs.shape[1]  # lets `predict` check a plugin's scores
    method._absent = [name for name in _OPTIONAL if getattr(rows, name) is None]


def offer(
    method: Method,
    target: Floats | None,
    predictions: Floats | None,
    loss: Loss | None = ABSOLUTE,
    prices: Floats | None = None,
) -> dict[str, Any]:
    """Return the keywords for `method.fit`. `loss` and `prices` go only where they are named."""
    spec = inspect.getfullargspec(inspect.unwrap(method.fit))
    named = [*spec.args, *spec.kwonlyargs]
    given = {"target": target, "predictions": predictions}
    offered = {name: values for name, values in given.items() if spec.varkw or name in named}
    extras = {"loss": loss, "prices": prices}
    return offered | {k: value for k, value in extras.items() if value is not None and k in named}


def inputs_used(method: Method) -> list[str]:
    """Return which of "target" and "predictions" a fitted method read.

    Its own `inputs_used_` decides. Otherwise, an argument counts if the code of `fit` loads it.
    """
    used = getattr(method, "inputs_used_", None)
    if used is None:
        used = _loaded_by(inspect.unwrap(method.fit))
    if isinstance(method, Combiner):
        used = [*used, "predictions"]
    return [
        name for name in _OPTIONAL if name in used and name not in vars(method).get("_absent", ())
    ]


def _loaded_by(fit: Any) -> list[str]:
    if not hasattr(fit, "__code__"):  # compiled, so it may read anything
        return list(_OPTIONAL)
    loaded = set(fit.__code__.co_cellvars)
    for step in dis.get_instructions(fit):
        if "LOAD_FAST" in step.opname:  # Newer Pythons load two names in one step.
            loaded.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    spec = inspect.getfullargspec(fit)
    named = [*spec.args, *spec.kwonlyargs]
    return [name for name in _OPTIONAL if (name if name in named else spec.varkw) in loaded]
