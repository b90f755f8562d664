"""All that it takes, beside the training rows, to fit a model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from sklearn.base import clone

from sas_openml._config.entry import Entry
from sas_openml._config.experiment import DEFAULT_PORTFOLIO, Experiment
from sas_openml._config.losses import loss_name, resolve_loss
from sas_openml._config.plugin_folders import folders_in_use
from sas_openml._config.spaces import space_defaults
from sas_openml._core.errors import InputError
from sas_openml._core.scores import ORACLE, SINGLE_BEST, SINGLE_BEST_ALL_ROWS
from sas_openml.selectors import get_selector
from sas_openml.selectors._base import Method

SPACE = "selector_regressor"
DEFAULT = space_defaults(SPACE)
"""The defaults of the estimators' parameters, which `fit` shares."""
PROTOCOL_KEYS = ("protocol", "inner_folds", "learner_rows", "clip")
LOGS = ("log", "costs", "aslib")
"""The sources that a router is fitted on."""
DEFAULT_ROUTER = "kernel_ridge"
DEFAULT_FOR_RUNTIMES = "sas_plus"


class Recipe(BaseModel, frozen=True):
    """The settings and the seed of a model, as plain data."""

    settings: dict[str, Any]
    """The arguments of `SelectorRegressor`, as JSON. A router has no portfolio."""
    seed: int
    module_folders: list[Path] = []

    @classmethod
    def of(cls, params: Mapping[str, Any], seed: int) -> Self:
        """Return the recipe of a model with learners, from an estimator's parameters."""
        method = method_entry(params["selector"])
        learners = portfolio_entries(params["portfolio"])
        for entry in (method, *learners):
            if entry.missing:
                raise InputError(
                    f"a recipe cannot hold {entry.missing}, for {entry.label!r}. "
                    "Name it by an import path with plain parameters, or pickle the model."
                )
        loss = loss_name(params["loss"])
        resolve_loss(loss)  # which refuses a loss that its name does not give again
        settings = {
            "selector": _as_json(method),
            "portfolio": [_as_json(learner) for learner in learners],
            "loss": loss,
        }
        protocol = protocol_settings(params)
        settings |= {key: getattr(protocol, key) for key in PROTOCOL_KEYS}
        if isinstance(params.get("random_state"), int):
            settings["random_state"] = params["random_state"]
        return cls(settings=settings, seed=seed)

    @classmethod
    def of_router(
        cls, selector: Any, seed: int, presolve: bool | None, module_folders: Sequence[Path]
    ) -> Self:
        """Return a router's recipe. The selector's own `presolve` overrides the one given here."""
        entry = method_entry(selector)
        if entry.presolve is None:
            entry = entry.model_copy(update={"presolve": presolve})
        settings = {"selector": _as_json(entry)}
        return cls(settings=settings, seed=seed, module_folders=list(module_folders))

    def within(self, max_price: float | None) -> Self:
        """Return it with a method that keeps to this mean price, if one is given."""
        if max_price is None:
            return self
        method = self.settings["selector"]
        params = method.get("params", {}) | {"max_price": max_price}
        settings = self.settings | {"selector": method | {"params": params}}
        return self.model_copy(update={"settings": settings})

    @property
    def method_label(self) -> str:
        """What messages call its method."""
        return str(self.settings["selector"]["label"])

    @property
    def is_router(self) -> bool:
        """Whether it is fitted on a log, and so has no learners."""
        return "portfolio" not in self.settings

    @property
    def plugin_folders(self) -> list[Path]:
        """The folders that hold its plugins, of the recorded ones and the current one."""
        folders = [*self.module_folders, Path.cwd()]
        # An experiment has no key "selector", so all settings are searched under one that it has.
        return folders_in_use(folders, {"portfolio": self.settings})


def _as_json(entry: Entry) -> dict[str, Any]:
    return entry.model_dump(mode="json", exclude_defaults=True)


def protocol_settings(params: Mapping[str, Any]) -> Experiment:
    """Check the parameters of the protocol, and give those that are None their defaults."""
    given = {key: params[key] for key in PROTOCOL_KEYS if params[key] is not None}
    return Experiment(**given)


def portfolio_entries(portfolio: Any) -> tuple[Entry, ...]:
    """Read a portfolio as an experiment does. None stands for the default."""
    if portfolio is None:
        portfolio = DEFAULT_PORTFOLIO
    members = portfolio if isinstance(portfolio, str) else list(portfolio)
    if not members:
        raise InputError("portfolio is empty. Name at least one learner.")
    # With the default selectors, a learner could not be labelled as one of them.
    return Experiment(portfolio=members, selectors=[ORACLE]).portfolio


def method_entry(selector: Any) -> Entry:
    """Read a method as an experiment does."""
    if not isinstance(selector, str | dict | Entry | Method):
        raise InputError(
            f"selector={selector!r} is no selector or combiner. "
            "Give a name, as `sas-openml list` shows them, a Selector or a Combiner."
        )
    return Experiment(selectors=[selector]).selectors[0]


def unfitted(entry: Entry, seed: int) -> Method:
    """Return a copy of the method that has `seed` wherever its owner set none."""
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
