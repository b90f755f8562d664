"""Which of a run's results OpenML can take, and to which server they go."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sas_openml._core.errors import InputError
from sas_openml._publish.documents import Submission
from sas_openml._sources.openml.servers import server_url
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord


class UploadPlan:
    def __init__(self, run: RunFolder, server: str | None) -> None:
        self.run, self.origins, self.refusals = run, {}, []
        manifest, results = run.manifest, run.results()
        for name, record in manifest.datasets.items():
            if reason := _refusal(record, results[results["dataset"] == name]):
                self.refusals.append(f"Refused {name!r}: {reason}.")
            elif record.origin:
                self.origins[name] = record.origin
        self.labels = [label for label, one in manifest.methods.items() if one.kind != "oracle"]
        if not self.origins or not self.labels:
            lines = [f"nothing in {run.directory} can be uploaded.", *self.refusals]
            raise InputError("\n".join(lines))
        self.server = server_url(next(iter(self.origins.values())).server)
        if server is not None and server_url(server) != self.server:
            raise InputError(
                f"this run's tasks came from {self.server}, and their ids mean other tasks on "
                f"{server_url(server)}. Leave out --server, or run the experiment on that server."
            )
        sent = results[results["dataset"].isin(self.origins) & results["method"].isin(self.labels)]
        n_runs = len(sent.drop_duplicates(["dataset", "method", "seed"]))
        tasks = (f"{origin.task_id} ({name})" for name, origin in self.origins.items())
        self.text = (
            f"To {self.server}, where everyone can see it, unless it is there already:\n"
            f"  {n_runs} runs with {sent['n_test'].sum():,} predictions, their flows, and a study\n"
            f"  methods: {', '.join(self.labels)} (never the oracle)\n"
            f"  learners: {', '.join(manifest.learners)}\n"
            f"  tasks: {', '.join(tasks)}\n"
            "  with every parameter and the library versions"
        )

    def submissions(self) -> Iterator[Submission]:
        """One dataset is in memory at a time."""
        for name, origin in self.origins.items():
            record = self.run.manifest.datasets[name]
            rows = pd.concat(
                self.run.choices(name, fold).assign(repeat=fold.repeat, fold=fold.fold)
                for fold in record.folds
            )
            columns = ["repeat", "fold", "row_id", "prediction", "truth"]
            columns += [f"probability_{label}" for label in record.classes]
            if record.classes:
                rows = rows.assign(**{key: rows[key].cat.codes for key in ("prediction", "truth")})
            rows = rows[rows["method"].isin(self.labels)].astype({"row_id": "int64"})
            for (label, seed), own in rows.groupby(["method", "seed"]):
                table = own[columns].sort_values(columns[:3], ignore_index=True)
                if len(table) != origin.facts["test_rows"] or not np.isfinite(table).all(axis=None):
                    raise InputError(f"{label!r} lacks predictions on {name!r}. Run it again.")
                yield Submission(self.run.manifest, name, origin, label, int(seed), table)


def _refusal(record: DatasetRecord, results: pd.DataFrame) -> str | None:
    origin = record.origin
    if record.error or origin is None:
        return f"it could not be run ({record.error})"
    if origin.kind != "openml":
        return "it is no OpenML task"
    if record.is_frozen:
        return "it was judged on a frozen matrix; upload the run that filled the matrix"
    if not origin.all_folds:
        return "it was run on only some of the task's folds; run it again without --folds"
    if not origin.all_rows:
        return "it was run on a sample of the rows; run it again without --max-rows"
    if left := sum(not fold.finished for fold in record.folds):
        return f"{left} of its {len(record.folds)} folds have not finished; run it again to resume"
    if len(failed := results.loc[results["status"] != "ok", "method"].unique()):
        return f"it has failures ({', '.join(failed)}); run it again, or without them"
    if results.drop_duplicates(["repeat", "fold"])["n_test"].sum() != origin.facts.get("test_rows"):
        return "some of the task's test rows have no prediction, because they have no target"
    return None
