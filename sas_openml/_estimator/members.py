"""Turn the estimator's `portfolio` and `selector` arguments into things to fit."""

from collections import Counter
from typing import Any

from sklearn.base import BaseEstimator, clone

from sas_openml._config.experiment import DEFAULT_PORTFOLIO, Experiment
from sas_openml._config.spec import Spec
from sas_openml._core.errors import InputError
from sas_openml._portfolio import learner_of, resolve_learner
from sas_openml.selectors import Selector, get_selector
from sas_openml.selectors._registry import check_settings


def learners_of(portfolio: Any) -> list[Spec]:
    if portfolio is None:
        portfolio = DEFAULT_PORTFOLIO
    members = portfolio.split(",") if isinstance(portfolio, str) else list(portfolio)
    learners = [_learner(member) for member in members]
    if not learners:
        raise InputError("portfolio is empty. Name at least one learner.")
    label, uses = Counter(learner.label for learner in learners).most_common(1)[0]
    if uses > 1:
        raise InputError(f"portfolio lists {label!r} twice. Give each its own label.")
    return learners


def _learner(member: Any) -> Spec:
    match member:
        case BaseEstimator():
            return _learner((type(member).__name__, member))
        case (str() as label, BaseEstimator() as prototype):
            return learner_of(prototype, label)
    entry = member.strip() if isinstance(member, str) else member
    return resolve_learner(Experiment(portfolio=[entry], selectors=["oracle"]).portfolio[0])


def selector_of(selector: Any, seed: int) -> Selector:
    found = get_selector(str(selector)) if isinstance(selector, str) else selector
    if not isinstance(found, Selector):
        raise InputError(
            f"selector={selector!r} does not choose one learner for each row. "
            "Give a selector's name, as `sas-openml list` shows them, or a Selector."
        )
    check_settings(found)
    seeded: Selector = _seeded(found, seed)
    return seeded


def _seeded(estimator: BaseEstimator, seed: int) -> Any:
    """Clone an estimator, with `seed` wherever its owner set none."""
    unset = [
        name
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    ]
    return clone(estimator).set_params(**dict.fromkeys(unset, seed))
