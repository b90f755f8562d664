"""All that it takes, beside the training rows, to fit a model again."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from sas_openml._config.experiment import Experiment
from sas_openml._config.losses import loss_name, resolve_loss
from sas_openml._config.plugin_folders import folders_in_use
from sas_openml._core.errors import InputError
from sas_openml._estimator.members import (
    method_entry,
    portfolio_entries,
)

PROTOCOL_KEYS = ("protocol", "inner_folds", "learner_rows", "clip")


class Recipe(BaseModel, frozen=True):
    settings: dict[str, Any]
    """The arguments of `SelectorRegressor`, as JSON."""
    seed: int
    module_folders: list[Path] = []

    @classmethod
    def of(cls, params: dict[str, Any], seed: int, module_folders: list[Path]) -> Self:
        entries = method_entry(params["selector"]), *portfolio_entries(params["portfolio"])
        for entry in (entry for entry in entries if entry.missing):
            raise InputError(
                f"a recipe cannot hold {entry.missing}, for {entry.label!r}. "
                "Name it by an import path with plain parameters, or pickle the model."
            )
        resolve_loss(loss := loss_name(params["loss"]))
        method, *learners = (one.model_dump(mode="json", exclude_defaults=True) for one in entries)
        checked = Experiment(**{key: params[key] for key in PROTOCOL_KEYS})
        settings = {"selector": method, "portfolio": learners, "loss": loss}
        settings |= {key: getattr(checked, key) for key in PROTOCOL_KEYS}
        return cls(settings=settings, seed=seed, module_folders=module_folders)

    @property
    def has_classes(self) -> bool:
        return resolve_loss(self.settings["loss"]).is_for_classes

    @property
    def plugin_folders(self) -> list[Path]:
        return folders_in_use([*self.module_folders, Path.cwd()], {"portfolio": self.settings})
