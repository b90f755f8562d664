"""Which learners exist, and which of them an experiment's entry stands for."""

from functools import partial
from importlib.util import find_spec
from typing import Any

from sas_openml._config.entry import Entry
from sas_openml._config.spaces import has_space, load_space, space_defaults
from sas_openml._config.spec import Need, Spec
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.kinds import Kind
from sas_openml._core.task import Classification, Task
from sas_openml._portfolio import paper
from sas_openml._portfolio.learner import SCALE_TARGET, STATED_PRICE, Learner
from sas_openml._portfolio.modern.realmlp import RealMlp
from sas_openml._portfolio.modern.tabm_network import TabM
from sas_openml._portfolio.modern.xgboost_trees import XgBoost
from sas_openml._portfolio.strong.catboost_trees import StrongCatBoost
from sas_openml._portfolio.strong.extra_trees import ExtraTrees
from sas_openml._portfolio.strong.gaussian_process import GaussianProcess
from sas_openml._portfolio.strong.lightgbm_trees import StrongLightGbm
from sas_openml._portfolio.strong.neighbours import Neighbours
from sas_openml._portfolio.strong.splines import Splines
from sas_openml._portfolio.strong.tabular_network import TabularNetwork
from sas_openml._portfolio.users_models import users_spec

_CLASSES: tuple[type[Learner], ...] = (
    StrongLightGbm,
    StrongCatBoost,
    TabularNetwork,
    ExtraTrees,
    Neighbours,
    GaussianProcess,
    Splines,
    RealMlp,
    TabM,
    XgBoost,
    paper.Lasso,
    paper.Sgd,
    paper.Mlp,
    paper.CatBoost,
    paper.RandomForest,
    paper.AdaBoost,
    paper.Ransac,
    paper.GradientBoosting,
    paper.LightGbm,
)
_BUILT_IN = {learner.name: learner for learner in _CLASSES}
LEARNERS = {name: learner.__doc__ or "" for name, learner in _BUILT_IN.items()}
"""The description of each built-in learner, by its name."""


def resolve_learner(entry: Entry, task: Task) -> Spec:
    """Return the learner that an entry names, with its parameters checked. Nothing is fitted."""
    built_in = _BUILT_IN.get(entry.name.lower())
    is_import_path = "." in entry.name or ":" in entry.name
    if built_in:
        spec = _built_in_spec(built_in, entry.label, task)
    elif is_import_path or entry.instance is not None:
        spec = users_spec(entry, task)
    else:
        raise InputError(
            f"unknown learner {entry.name!r}. {did_you_mean(entry.name, _BUILT_IN)} "
            "Any other goes by its import path, such as sklearn.svm.SVR."
        )
    chosen = _chosen(entry)
    # A check imports the learner's library, and a built-in one's defaults need none.
    if chosen or not built_in:
        spec.build(**chosen).check(spec.label)
    return spec.with_params(chosen)


def _chosen(entry: Entry) -> dict[str, Any]:
    """Return what an entry sets. An object already holds its own parameters."""
    chosen: dict[str, Any] = dict(entry.params) if entry.instance is None else {}
    if entry.scale_target is not None:
        chosen[SCALE_TARGET] = entry.scale_target
    if entry.price is not None:
        chosen[STATED_PRICE] = entry.price
    return chosen


def _built_in_spec(learner: type[Learner], label: str, task: Task) -> Spec:
    missing = [library for library in learner.libraries if find_spec(library) is None]
    if missing:
        raise InputError(
            f"the learner {learner.name!r} needs {missing[0]}: run `pip install '.[modern]'`."
        )
    has_classes = isinstance(task, Classification)
    space = learner.name
    if has_classes and has_space(f"{space}_classifier"):
        space = f"{space}_classifier"
    defaults = space_defaults(space)
    needs = set()
    if learner.follows_loss and not has_classes:
        needs.add(Need.LOSS)
    if "torch" in learner.libraries:
        needs.add(Need.TORCH)
    return Spec(
        learner.name,
        label,
        Kind.LEARNER,
        build=partial(_build, learner, task, defaults),
        modules=(learner.__module__, *learner.libraries),
        defaults=defaults,
        space=partial(load_space, space),
        needs=frozenset(needs),
    )


def _build(
    learner: type[Learner], task: Task, defaults: dict[str, Any], /, **chosen: Any
) -> Learner:
    """Make a learner. Unlike a closure, a `partial` of this can be pickled for the workers."""
    return learner(task, defaults, chosen)
