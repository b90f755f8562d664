"""Turn the estimator's `portfolio` and `selector` arguments into things to fit."""

from typing import Any

from sklearn.base import clone

from sas_openml._config.entry import Entry
from sas_openml._config.experiment import DEFAULT_PORTFOLIO, Experiment
from sas_openml._config.spec import Spec
from sas_openml._core.errors import InputError
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml._portfolio import learner_of, resolve_learner
from sas_openml.selectors import get_selector
from sas_openml.selectors._base import Method


def portfolio_entries(portfolio: Any) -> tuple[Entry, ...]:
    if portfolio is None:
        portfolio = DEFAULT_PORTFOLIO
    if not (members := portfolio if isinstance(portfolio, str) else list(portfolio)):
        raise InputError("portfolio is empty. Name at least one learner.")
    return Experiment(portfolio=members, selectors=[ORACLE]).portfolio


def learner_spec(entry: Entry, has_classes: bool) -> Spec:
    if entry.instance is None:
        return resolve_learner(entry, has_classes)
    wish = {} if entry.scale_target is None else {"scale_target": entry.scale_target}
    return learner_of(entry.instance, entry.label, has_classes).with_params(wish)


def method_entry(selector: Any) -> Entry:
    if not isinstance(selector, str | dict | Entry | Method):
        raise InputError(
            f"selector={selector!r} is no selector or combiner. "
            "Give a name, as `sas-openml list` shows them, a Selector or a Combiner."
        )
    return Experiment(selectors=[selector]).selectors[0]


def unfitted_method(entry: Entry, seed: int) -> Method:
    """Return a copy that has `seed` wherever its owner set none."""
    name = SINGLE_BEST if entry.name == SINGLE_BEST_ALL_ROWS else entry.name
    method = get_selector(name, **entry.params) if entry.instance is None else entry.instance
    method._check_settings()
    unset = [
        key
        for key, value in method.get_params().items()
        if key.rpartition("__")[2] == "random_state" and value is None
    ]
    seeded: Method = clone(method).set_params(**dict.fromkeys(unset, seed))
    return seeded
