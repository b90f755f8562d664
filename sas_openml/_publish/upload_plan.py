"""Decide which of a run's results become public on OpenML, and on which server."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from sas_openml._analysis.question import split_labels
from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._core.kinds import Kind, SourceKind, Status
from sas_openml._publish.authorship import authorship_of
from sas_openml._publish.documents import Submission, study_title
from sas_openml._sources.openml.servers import server_url
from sas_openml._store import RunFolder
from sas_openml._store.manifest import DatasetRecord, MethodRecord


class UploadPlan:
    """What an upload of a run folder sends. `server`, if given, must be the tasks' own."""

    def __init__(
        self,
        run: RunFolder,
        server: str | None,
        methods: str | Iterable[str] | None,
        title: str | None,
    ) -> None:
        self.run = run
        self.title = study_title(title)
        self.labels = _public_labels(run.manifest.methods, methods)
        # A method that stays private may have failed, and that keeps nothing else back.
        results = run.results()
        is_learner = results["kind"] == Kind.LEARNER
        self._results = results[is_learner | results["method"].isin(self.labels)]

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

        if not self.origins:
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
        lines = [
            f"{n_runs} runs with {sent['n_test'].sum():,} predictions, their flows, and a study",
            f"title: {self.title}",
            f"methods: {', '.join(map(self._with_author, self.labels))}",
            f"learners: {', '.join(self.run.manifest.learners)}",
            f"tasks: {', '.join(tasks)}",
            "with every parameter and the library versions",
        ]
        private = [label for label in self.run.manifest.methods if label not in self.labels]
        return "\n".join(
            [
                f"To {self.server}, where everyone can see it, unless it is there already:",
                *(f"  {line}" for line in lines),
                f"These stay private: {', '.join(private)}",
            ]
        )

    def _with_author(self, label: str) -> str:
        author = authorship_of(self.run.manifest, label)
        return label if author.is_ours else f"{label} (as {author.name}, {author.release})"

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


def _public_labels(
    known: Mapping[str, MethodRecord], named: str | Iterable[str] | None
) -> list[str]:
    """Return the labels of the methods that are named, or else of all that are no variant."""
    allowed = [label for label, method in known.items() if method.kind != Kind.ORACLE]
    if named is None:
        # Each point of a sweep is a variant of the sweep's label.
        return [label for label in allowed if known[label].variant_of in (None, label)]

    wanted = split_labels(named, known) if isinstance(named, str) else list(named)
    if not wanted:
        raise InputError(f"--methods names nothing. {did_you_mean('', allowed)}")
    for label in wanted:
        if label in known and label not in allowed:
            raise InputError(f"--methods: {label!r} sees the test rows, so it is never uploaded.")
        if label not in allowed:
            fix = did_you_mean(label, allowed)
            raise InputError(f"--methods: {label!r} is no method of this run. {fix}")
    return [label for label in allowed if label in wanted]


def _refusal(record: DatasetRecord, results: pd.DataFrame) -> str | None:
    """Say why a dataset's results cannot be uploaded, if they cannot."""
    origin = record.origin
    if record.error or origin is None:
        return f"it could not be run ({record.error})"
    if origin.kind == SourceKind.TABARENA:
        return "its learners' predictions are TabArena's, which no flow of ours could make again"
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
