"""Build one task's matrix from TabArena's predictions and OpenML's features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.dataset import Dataset, Origin, Split
from sas_openml._core.encoding import Encoding
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Failure, SourceKind
from sas_openml._core.loss import Loss, usual_loss
from sas_openml._core.matrix import FitRecord, Fold, Matrix, Provenance
from sas_openml._core.notes import Note, NoteKind
from sas_openml._core.scenario import Rows, Scenario
from sas_openml._sources.openml.cache import Download
from sas_openml._sources.openml.tasks import build_task, read_target
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tabarena.aligning import AlignedFold, OfficialFold
from sas_openml._sources.tabarena.choosing import Learner, choose, how_chosen, portfolio_of
from sas_openml._sources.tabarena.reader import Config, Reader, Side

_NOT_STORED = FitRecord.failed(Failure.FIT, "TabArena has no usable predictions for this fold")


@dataclass(frozen=True)
class StoredTask:
    """An OpenML task with all that TabArena holds for it, and what the experiment asks of that."""

    reader: Reader
    configs: Sequence[Config]
    server: str
    task_id: int
    suite_id: int | None
    picked: Sequence[str] | None
    """The names in `--portfolio`, if it is given."""
    loss: Loss | None

    def matrix(self, download: Download, name: str, sampling: Sampling) -> Matrix:
        """Return the matrix of the folds that TabArena has, or of the first ones."""
        learners = portfolio_of(self.configs, self.picked)
        wanted = [config for config in self.configs if any(one.covers(config) for one in learners)]
        # TabArena counts through the repeats: its fold is repeat * folds per repeat + fold.
        official = [members for _, members in download.splits.groupby(["repeat", "fold"])]
        numbers = _fold_numbers(wanted, len(official))[: sampling.folds]
        of_these_folds = replace(download, splits=pd.concat([official[n] for n in numbers]))
        dataset = build_task(
            of_these_folds, self.server, self.task_id, self.suite_id, name, sampling
        )
        whole_target, _ = read_target(download, sampling)
        loss = dataset.task.loss(self.loss)

        folds = []
        facts = {"portfolio": how_chosen(learners, wanted, loss.name)}
        for number, split in zip(numbers, dataset.splits, strict=True):
            rows = _official_fold(official[number], whole_target, dataset, split)
            stored = AlignedFold(self.reader, rows)
            configs = [config for config in wanted if config.fold == number]
            chosen = _chosen(learners, configs, stored, dataset.target[split.train], loss)
            scenario = _scenario(dataset, split, chosen, stored)
            records = _records(learners, chosen, rows)
            folds.append(Fold(scenario, records))
            for label, config in chosen.items():
                facts[f"{label}, repeat {split.repeat}, fold {split.fold}"] = config.name

        origin = _origin(dataset, len(official), facts)
        return Matrix(name, origin, tuple(folds), Provenance(n_rows=len(dataset.target)))


def _fold_numbers(configs: Sequence[Config], n_official: int) -> list[int]:
    """Return TabArena's numbers of the folds that it has of a task."""
    numbers = sorted({config.fold for config in configs})
    if numbers[-1] >= n_official:
        raise InputError(
            f"TabArena has a fold {numbers[-1]}, and OpenML's task {configs[0].task_id} has only "
            f"{n_official} folds. Check --server."
        )
    return numbers


def _origin(dataset: Dataset, n_official: int, facts: dict[str, str]) -> Origin:
    """Return the task's origin, with what TabArena adds to it."""
    n_folds = len(dataset.splits)
    notes = dataset.origin.notes
    if n_folds < n_official:
        note = f"{n_folds} of the task's {n_official} folds were used."
        notes = (*notes, Note(note, NoteKind.TEST_ROWS))
    changes = {
        "kind": SourceKind.TABARENA,
        "credit": f"{dataset.origin.credit} The learners' predictions are TabArena's.",
        "all_folds": n_folds == n_official,
        "notes": notes,
        "facts": facts,
    }
    return dataset.origin.model_copy(update=changes)


def _official_fold(
    members: pd.DataFrame, whole_target: Floats, dataset: Dataset, split: Split
) -> OfficialFold:
    row_ids = members["rowid"].to_numpy()
    is_test = members["is_test"].to_numpy()
    kept_ids = dataset.rows.row_ids
    return OfficialFold(
        target=whole_target,
        n_classes=len(dataset.classes),
        rows={"val": row_ids[~is_test], "test": row_ids[is_test]},
        in_use={"val": kept_ids[split.train], "test": kept_ids[split.test]},
    )


def _chosen(
    learners: Sequence[Learner],
    configs: Sequence[Config],
    stored: AlignedFold,
    train_target: Floats,
    loss: Loss,
) -> dict[str, Config]:
    """Return each learner's configuration on a fold. No test row has a part in this."""

    def validation_cost(config: Config) -> float:
        return float(loss.costs(train_target, stored.predictions(config, "val")).mean())

    chosen = choose(learners, configs, validation_cost)
    if not chosen:
        raise InputError(f"no configuration has finite predictions on fold {configs[0].fold}.")
    return chosen


def _scenario(
    dataset: Dataset, split: Split, chosen: dict[str, Config], stored: AlignedFold
) -> Scenario:
    encoding = Encoding(dataset.features.iloc[split.train])

    def rows(positions: Ints, side: Side) -> Rows:
        columns = [stored.predictions(config, side) for config in chosen.values()]
        X = encoding(dataset.features.iloc[positions], are_training=side == "val")
        encoded = dataset.rows.take(positions).with_features(X)
        return encoded.with_predictions(np.stack(columns, axis=1))

    train = rows(split.train, "val")
    assert train.predictions is not None
    return Scenario(
        repeat=split.repeat,
        fold=split.fold,
        algorithms=tuple(chosen),
        feature_names=tuple(encoding.names),
        train=train,
        test=rows(split.test, "test"),
        categories=encoding.categories,
        measure=usual_loss(train.predictions).measure,
        classes=dataset.classes,
    )


def _records(
    learners: Sequence[Learner], chosen: dict[str, Config], rows: OfficialFold
) -> dict[str, FitRecord]:
    """Return each learner's recorded times, whose share for one test row is its price."""
    records = dict.fromkeys((learner.label for learner in learners), _NOT_STORED)
    for label, config in chosen.items():
        if config.predict_seconds is None:
            records[label] = FitRecord(fit_seconds=config.fit_seconds)
            continue
        row_seconds = config.predict_seconds / len(rows.rows["test"])
        seconds = row_seconds * len(rows.in_use["test"])  # less than recorded, for a sample
        records[label] = FitRecord(
            fit_seconds=config.fit_seconds,
            predict_seconds=seconds,
            serve_seconds=seconds,
            row_seconds=row_seconds,
        )
    return records
