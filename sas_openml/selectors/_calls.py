"""Offer every method the same inputs, and tell which of them it read."""

import dis
import inspect
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import ABSOLUTE, Loss
from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Combiner, Method, Selector

_OPTIONAL = ("target", "predictions")


def fit_method(method: Method, rows: Rows, loss: Loss | None, prices: Floats | None = None) -> None:
    """Fit `method` on `rows`. `loss` is None where the costs were measured.

    `prices` holds each algorithm's mean price for a training row.
    """
    method.fit(rows.X, rows.costs, **offer(method, rows.target, rows.predictions, loss, prices))
    method.n_algorithms_ = rows.costs.shape[1]  # lets `predict` check a plugin's scores
    method._absent = [name for name in _OPTIONAL if getattr(rows, name) is None]


def answer(method: Any, rows: Rows) -> dict[str, Any]:
    """Ask a fitted method about `rows`, showing it neither their target nor their costs.

    A combiner gives `predictions` and perhaps `called`, a selector `choices` and perhaps `scores`.
    """
    n_rows, n_algorithms = rows.costs.shape
    if isinstance(method, Combiner):
        assert rows.predictions is not None
        predictions = np.asarray(method.combine(rows.X, rows.predictions), dtype=np.float64)
        if predictions.shape != rows.predictions[:, 0].shape or not np.isfinite(predictions).all():
            raise ValueError("combine must return one prediction per row, and no NaN or infinity")
        if predictions.ndim > 1 and (
            predictions.min() < 0 or not np.allclose(predictions.sum(1), 1)
        ):
            raise ValueError("combine must return probabilities that add up to 1")
        called = np.broadcast_to(getattr(method, "called_", True), n_algorithms)
        return {"predictions": predictions, "called": np.flatnonzero(called)}
    if type(method).predict is Selector.predict:
        scores = method._valid_scores(rows.X)
        return {"choices": scores.argmin(axis=1).astype(np.int32), "scores": scores}
    choices = np.asarray(method.predict(rows.X))
    if choices.shape != (n_rows,) or not np.isin(choices, np.arange(n_algorithms)).all():
        raise ValueError(f"predict must return one index below {n_algorithms} per row, and no NaN")
    return {"choices": choices.astype(np.int32)}


def offer(
    method: Method,
    target: Floats | None,
    predictions: Floats | None,
    loss: Loss | None = ABSOLUTE,
    prices: Floats | None = None,
) -> dict[str, Any]:
    """Return the keywords for `method.fit`. `loss` and `prices` go only where they are named."""
    spec, named = inspect.getfullargspec(inspect.unwrap(method.fit)), named_by_fit(type(method))
    given = {"target": target, "predictions": predictions}
    offered = {name: values for name, values in given.items() if spec.varkw or name in named}
    extras = {"loss": loss, "prices": prices}
    return offered | {k: value for k, value in extras.items() if value is not None and k in named}


def named_by_fit(cls: type) -> set[str]:
    """A `fit` that takes `**kwargs` hands them on, so its parent's names count too."""
    named: set[str] = set()
    for owner in (owner for owner in cls.__mro__ if "fit" in vars(owner)):
        spec = inspect.getfullargspec(inspect.unwrap(owner.fit))  # type: ignore[attr-defined]
        named.update(spec.args, spec.kwonlyargs)
        if not spec.varkw:
            break
    return named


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
