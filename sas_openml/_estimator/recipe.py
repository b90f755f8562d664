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
PROTOCOL_KEYS = ("protocol", "inner_folds", "learner_rows", "clip")
LOGS = ("log", "costs", "aslib")
"""The sources that a router is fitted on."""
DEFAULT_ROUTER = "kernel_ridge"
DEFAULT_FOR_RUNTIMES = "sas_plus"


class Recipe(BaseModel, frozen=True):
    settings: dict[str, Any]
    """The arguments of `SelectorRegressor`, as JSON. A router has no portfolio."""
    seed: int
    module_folders: list[Path] = []

    @classmethod
    def of(cls, params: Mapping[str, Any], seed: int) -> Self:
        entries = method_entry(params["selector"]), *portfolio_entries(params["portfolio"])
        for entry in (entry for entry in entries if entry.missing):
            raise InputError(
                f"a recipe cannot hold {entry.missing}, for {entry.label!r}. "
                "Name it by an import path with plain parameters, or pickle the model."
            )
        resolve_loss(loss := loss_name(params["loss"]))
        method, *learners = (one.model_dump(mode="json", exclude_defaults=True) for one in entries)
        checked = protocol_settings(params)
        settings = {"selector": method, "portfolio": learners, "loss": loss}
        settings |= {key: getattr(checked, key) for key in PROTOCOL_KEYS}
        if isinstance(params.get("random_state"), int):
            settings["random_state"] = params["random_state"]
        return cls(settings=settings, seed=seed)

    @classmethod
    def of_router(
        cls, selector: Any, seed: int, presolve: bool | None, module_folders: Sequence[Path]
    ) -> Self:
        """`presolve` is the experiment's wish, which the selector's own overrides."""
        entry = method_entry(selector)
        if entry.presolve is None:
            entry = entry.model_copy(update={"presolve": presolve})
        settings = {"selector": entry.model_dump(mode="json", exclude_defaults=True)}
        return cls(settings=settings, seed=seed, module_folders=list(module_folders))

    def within(self, max_price: float | None) -> Self:
        """Return it with a method that keeps to this mean price, if one is given."""
        if max_price is None:
            return self
        method = self.settings["selector"]
        method = method | {"params": method.get("params", {}) | {"max_price": max_price}}
        return self.model_copy(update={"settings": self.settings | {"selector": method}})

    @property
    def is_router(self) -> bool:
        return "portfolio" not in self.settings

    @property
    def plugin_folders(self) -> list[Path]:
        return folders_in_use([*self.module_folders, Path.cwd()], {"portfolio": self.settings})


def protocol_settings(params: Mapping[str, Any]) -> Experiment:
    """Check the parameters of the protocol, and give those that are None their defaults."""
    return Experiment(**{key: params[key] for key in PROTOCOL_KEYS if params[key] is not None})


def portfolio_entries(portfolio: Any) -> tuple[Entry, ...]:
    if portfolio is None:
        portfolio = DEFAULT_PORTFOLIO
    if not (members := portfolio if isinstance(portfolio, str) else list(portfolio)):
        raise InputError("portfolio is empty. Name at least one learner.")
    return Experiment(portfolio=members, selectors=[ORACLE]).portfolio


def method_entry(selector: Any) -> Entry:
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
