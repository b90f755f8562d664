"""Decide which of a run's results OpenML can take, and to which server they go."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind, SourceKind, Status
from sas_openml._publish.documents import Submission
from sas_openml._sources.openml.servers import server_url
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord


class UploadPlan:
    """What an upload of a run folder sends. `server`, if given, must be the tasks' own."""

    def __init__(self, run: RunFolder, server: str | None) -> None:
        self.run = run
        self._results = run.results()
        self.origins: dict[str, Origin] = {}
        """Where each dataset that can be uploaded came from."""
        self.refusals: list[str] = []
        """A sentence for each dataset that cannot."""
        for name, record in run.manifest.datasets.items():
            reason = _refusal(record, self._results[self._results["dataset"] == name])
            if reason:
                self.refusals.append(f"Refused {name!r}: {reason}.")
            elif record.origin:
                self.origins[name] = record.origin

        methods = run.manifest.methods
        self.labels = [label for label, method in methods.items() if method.kind != Kind.ORACLE]
        if not self.origins or not self.labels:
            lines = [f"nothing in {run.directory} can be uploaded.", *self.refusals]
            raise InputError("\n".join(lines))

        first_origin = next(iter(self.origins.values()))
        self.server = server_url(first_origin.server)
        if server is not None and server_url(server) != self.server:
            raise InputError(
                f"this run's tasks came from {self.server}, and their ids mean other tasks on "
                f"{server_url(server)}. Leave out --server, or run the experiment on that server."
            )

    def summary(self) -> str:
        """Say what becomes public, for the user to confirm."""
        results = self._results
        sent = results[results["dataset"].isin(self.origins) & results["method"].isin(self.labels)]
        n_runs = len(sent.drop_duplicates(["dataset", "method", "seed"]))
        tasks = (f"{origin.task_id} ({name})" for name, origin in self.origins.items())
        return (
            f"To {self.server}, where everyone can see it, unless it is there already:\n"
            f"  {n_runs} runs with {sent['n_test'].sum():,} predictions, their flows, and a study\n"
            f"  methods: {', '.join(self.labels)} (never the oracle)\n"
            f"  learners: {', '.join(self.run.manifest.learners)}\n"
            f"  tasks: {', '.join(tasks)}\n"
            "  with every parameter and the library versions"
        )

    def submissions(self) -> Iterator[Submission]:
        """Yield what becomes each run. Only one dataset's predictions are in memory at a time."""
        for name, origin in self.origins.items():
            classes = self.run.manifest.datasets[name].classes
            place = ["repeat", "fold", "row_id"]
            probabilities = [f"probability_{label}" for label in classes]
            columns = [*place, "prediction", "truth", *probabilities]
            for (label, seed), rows in self._predictions(name).groupby(["method", "seed"]):
                table = rows[columns].sort_values(place, ignore_index=True)
                has_every_row = len(table) == origin.facts["test_rows"]
                if not has_every_row or not np.isfinite(table).all(axis=None):
                    raise InputError(f"{label!r} lacks predictions on {name!r}. Run it again.")
                yield Submission(self.run.manifest, name, origin, label, int(seed), table)

    def _predictions(self, dataset: str) -> pd.DataFrame:
        """Return the methods' answers on all folds of a dataset, with classes as positions."""
        record = self.run.manifest.datasets[dataset]
        rows = pd.concat(
            self.run.choices(dataset, fold).assign(repeat=fold.repeat, fold=fold.fold)
            for fold in record.folds
        )
        if record.classes:
            rows["prediction"] = rows["prediction"].cat.codes
            rows["truth"] = rows["truth"].cat.codes
        return rows[rows["method"].isin(self.labels)].astype({"row_id": "int64"})


def _refusal(record: DatasetRecord, results: pd.DataFrame) -> str | None:
    """Say why a dataset's results cannot be uploaded, if they cannot."""
    origin = record.origin
    if record.error or origin is None:
        return f"it could not be run ({record.error})"
    if origin.kind != SourceKind.OPENML:
        return "it is no OpenML task"
    if record.is_frozen:
        return "it was judged on a frozen matrix; upload the run that filled the matrix"
    if not origin.all_folds:
        return "it was run on only some of the task's folds; run it again without --folds"
    if not origin.all_rows:
        return "it was run on a sample of the rows; run it again without --max-rows"
    n_folds = len(record.folds)
    n_unfinished = sum(not fold.finished for fold in record.folds)
    if n_unfinished:
        return f"{n_unfinished} of its {n_folds} folds have not finished; run it again to resume"
    failed = results.loc[results["status"] != Status.OK, "method"].unique()
    if len(failed):
        return f"it has failures ({', '.join(failed)}); run it again, or without them"
    n_tested = results.drop_duplicates(["repeat", "fold"])["n_test"].sum()
    if n_tested != origin.facts.get("test_rows"):
        return "some of the task's test rows have no prediction, because they have no target"
    return None
