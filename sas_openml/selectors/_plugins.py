"""The adapter for a method that replaces `fit`, as a plugin does.

Such a `fit` says by its signature which inputs it wants. It gets those as keywords, and `checked`
gives it the checks that a built-in method has.
"""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, TypeVar

from numpy.typing import ArrayLike

from sas_openml._core.scenario import Rows
from sas_openml.selectors._base import Method, Selector
from sas_openml.selectors._checks import FIELD_OF_INPUT

M = TypeVar("M", bound=Method)
R = TypeVar("R")
ANSWERS = ("target", "predictions")


def wanted_inputs(cls: type[Method]) -> set[str]:
    """Return the keywords of `fit` that a class names in its signature or in `fit_inputs`."""
    wanted: set[str] = set()
    for fit in _definitions(cls, "fit"):
        if fit is Method.fit:
            wanted.update(cls._shown_inputs())
            break
        wanted.update(inspect.signature(fit).parameters)
        # One that takes **kwargs hands them on, so its parent's names count too.
        if not takes_any_keyword(fit):
            break
    return wanted & FIELD_OF_INPUT.keys()


def keywords_for(method: Method, rows: Rows) -> dict[str, Any]:
    """Return the keywords with which to call the method's `fit` on these rows."""
    wanted = wanted_inputs(type(method))
    if takes_any_keyword(method.fit):
        wanted.update(ANSWERS)
    keywords = _inputs(rows, wanted)
    # Where the loss or the prices are unknown, a default in its signature stays in place.
    for name in ("loss", "prices"):
        if name in keywords and keywords[name] is None and not _requires(method.fit, name):
            del keywords[name]
    return keywords


def has_scores(method: Method) -> bool:
    """Return whether it is a selector with `predict_scores`. A plugin may have `predict` alone."""
    return not method.is_combiner and type(method).predict_scores is not Selector.predict_scores


def chooses_lowest_score(selector: Selector) -> bool:
    """Return whether its scores decide, which they need not if it has a `predict` of its own."""
    return type(selector).predict is Selector.predict


def takes_any_keyword(function: Callable[..., Any]) -> bool:
    """Return whether a function or a constructor takes `**kwargs`."""
    parameters = inspect.signature(function).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def checked(function: Callable[Concatenate[M, ...], R]) -> Callable[Concatenate[M, ...], R]:
    """Decorate a method so that it gets float arrays that fit together, or raises `InputError`.

    On `fit`, it records `n_features_in_` and `n_algorithms_`, and hands on those keywords that
    `fit` names. On any other method whose first argument is `X`, it demands the columns that `fit`
    saw, and on `combine` also a prediction from each algorithm.
    """

    @wraps(function)
    def with_checks(method: M, X: ArrayLike, *args: Any, **kwargs: Any) -> R:
        if _overrides(function, method, "fit"):
            return _checked_fit(function, method, X, *args, **kwargs)
        if _overrides(function, method, "combine"):
            return _checked_combine(function, method, X, *args, **kwargs)
        return function(method, method._known_features(X), *args, **kwargs)

    return with_checks


def _checked_fit(
    fit: Callable[..., R], method: Method, X: ArrayLike, costs: ArrayLike, **inputs: Any
) -> R:
    unknown = inputs.keys() - FIELD_OF_INPUT
    if unknown:
        raise TypeError(f"fit got an unexpected keyword argument {min(unknown)!r}")
    rows = method._begin_fit(X, costs, inputs)
    named = set(inspect.signature(fit).parameters)
    return fit(method, rows.X, rows.costs, **_inputs(rows, named))


def _checked_combine(
    combine: Callable[..., R], method: Method, X: ArrayLike, predictions: ArrayLike
) -> R:
    features = method._known_features(X)
    return combine(method, features, method._known_predictions(predictions, len(features)))


def _requires(function: Callable[..., Any], name: str) -> bool:
    parameter = inspect.signature(function).parameters.get(name)
    return parameter is not None and parameter.default is parameter.empty


def _inputs(rows: Rows, names: set[str]) -> dict[str, Any]:
    return {name: getattr(rows, field) for name, field in FIELD_OF_INPUT.items() if name in names}


def _overrides(function: Callable[..., Any], method: Method, part: str) -> bool:
    """Return whether `function` fills that part of the contract, in its class or in a parent."""
    definitions = _definitions(type(method), part)
    return inspect.unwrap(function) in map(inspect.unwrap, definitions)


def _definitions(cls: type, name: str) -> list[Callable[..., Any]]:
    """Return each definition of a method, from the class's own up to that of its last parent."""
    return [vars(owner)[name] for owner in cls.__mro__ if name in vars(owner)]
