"""Fill in what an experiment leaves open: its folder, and what an earlier run there had chosen.

Defaults change between releases, and a run that resumes must not lose its learners to that.
"""

import json
import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from sas_openml._config.entry import Entry
from sas_openml._config.experiment import Experiment
from sas_openml._config.table_source import TableSource
from sas_openml._core.text import slug
from sas_openml._run.refit import with_default_refit

log = logging.getLogger("sas_openml")


def completed(experiment: Experiment) -> Experiment:
    """Return the experiment as it will really run."""
    out = (experiment.out or _default_folder(experiment)).expanduser()
    experiment = experiment.model_copy(update={"out": out})
    with suppress(OSError, ValueError, LookupError, TypeError):  # a new or damaged run
        earlier = json.loads((out / "run.json").read_bytes())
        if not experiment.fits_learners:
            # The protocol then changes no number, but it names the folder's copy of a source.
            experiment = _with_protocol_of(earlier["experiment"], experiment)
        elif earlier["learners"]:
            experiment = _with_portfolio_of(earlier["experiment"], experiment)
            experiment = _with_protocol_of(earlier["experiment"], experiment)
    return with_default_refit(experiment) if experiment.fits_learners else experiment


def _with_portfolio_of(earlier: dict[str, Any], experiment: Experiment) -> Experiment:
    portfolio = tuple(Entry(**entry) for entry in earlier["portfolio"])
    if "portfolio" in experiment.model_fields_set or portfolio == experiment.portfolio:
        return experiment
    names = ", ".join(entry.label for entry in portfolio)
    log.warning("%s keeps its learners unless you give --portfolio: %s.", experiment.out, names)
    folders = (*experiment.module_folders, *map(Path, earlier.get("module_folders", ())))
    return experiment.model_copy(update={"portfolio": portfolio, "module_folders": folders})


def _with_protocol_of(earlier: dict[str, Any], experiment: Experiment) -> Experiment:
    protocol = earlier["protocol"]
    if "protocol" in experiment.model_fields_set or protocol == experiment.protocol:
        return experiment
    if experiment.fits_learners:
        text = "%s keeps its protocol unless you give --protocol: %s."
        log.warning(text, experiment.out, protocol)
    left_open = {"protocol", "inner_folds", "learner_rows"} - experiment.model_fields_set
    return experiment.model_copy(update={key: earlier[key] for key in left_open})


def _default_folder(experiment: Experiment) -> Path:
    """Return a folder that is named after the first source."""
    tables = (*experiment.tables, *experiment.predictions, *experiment.costs, *experiment.log)
    names = [
        *("tabarena" for _ in experiment.tabarena),
        *(f"suite-{suite}" for suite in experiment.suites),
        *(f"task-{task}" for task in experiment.tasks),
        *(_name_of(table) for table in tables),
        *(path.stem for path in experiment.aslib),
        *(f"{path.resolve().name}-judged" for path in experiment.matrix),
    ]
    return Path("runs", slug(names[0]))


def _name_of(table: TableSource) -> str:
    if table.name:
        return table.name
    return table.path.stem if table.path else "table"
