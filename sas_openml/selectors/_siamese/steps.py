"""A user's own steps: find them, call them, and say what is wrong with what they return."""

import pkgutil
from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sas_openml._core.arrays import Floats
from sas_openml._core.errors import InputError, describe
from sas_openml.selectors._parts.inputs import finite_array
from sas_openml.selectors._siamese.pairs import Examples

Function = Callable[..., Any]
Step = Annotated[str, Field(pattern=r"^[\w.]+:[\w.]+$")] | Function


def own_step(name: str, value: Step) -> Function | None:
    """Return the function that the parameter `name` gives, or None if it names a built-in one."""
    if isinstance(value, str) and ":" not in value:
        return None
    try:
        found = pkgutil.resolve_name(value) if isinstance(value, str) else value
        found = found() if isinstance(found, type) else found
    except Exception as error:
        raise InputError(f"{name}={value!r} cannot be loaded ({describe(error)}).") from error
    if not callable(found):
        raise InputError(f"{name}={value!r} must be a function, or an object that can be called.")
    step: Function = found
    return step


def own_points(space: Function, costs: Floats) -> Floats:
    return finite_array("What `space` returned", space(costs.copy()), (len(costs), None))


def own_pairs(
    pairing: Function, points: Floats, features: Floats, rng: np.random.Generator
) -> Examples:
    returned = pairing(points, features, rng)
    rule = "`pairing` must return (left, right, alike): rows, rows and booleans, all of one length"
    try:
        left, right, alike = returned
        rows = np.stack([left, right]).astype(np.int64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise InputError(f"{rule} ({describe(error)}).") from error
    if rows.ndim != 2 or np.shape(alike) != rows.shape[1:] or not np.isin(alike, (0, 1)).all():
        raise InputError(f"{rule}.")
    if ((rows < 0) | (rows >= len(points))).any():
        raise InputError(f"`pairing` must return rows from 0 to {len(points) - 1}.")
    order = rng.permutation(rows.shape[1])  # A batch is a run of consecutive examples.
    return Examples(rows[:, order], np.asarray(alike, dtype=bool)[order])


def own_scores(vote: Function, costs: Floats, distances: Floats) -> Floats:
    return finite_array("What `vote` returned", vote(costs, distances), costs.shape[::2])
