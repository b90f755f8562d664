"""A script that answers questions about TabArena's repositories, through the `tabarena` package.

That package needs an older pandas than ours, so this runs in the package's own environment and
imports nothing of ours. Questions and answers are pickles of plain values and NumPy arrays.
"""

import os
import pickle
import sys
from typing import Any

NO_PACKAGE = "no package"
FAILED = "failed"
OK = "ok"


class Repositories:
    """The repositories that were opened, each known by its folder. A method is one question."""

    def __init__(self) -> None:
        from tabarena.repository import EvaluationRepository

        self._from_dir = EvaluationRepository.from_dir
        self._opened: dict[str, Any] = {}

    def contents(self, folder: str) -> list[dict[str, Any]]:
        """Open a repository, and return a record for each configuration on each fold."""
        repository = self._from_dir(folder, verbose=False)
        repository.set_config_fallback(None)  # else another model stands in for a missing one
        self._opened[folder] = repository
        families = repository.configs_type()
        return [
            {
                "task_id": int(repository.dataset_to_tid(row.dataset)),
                "dataset": str(row.dataset),
                "fold": int(row.fold),
                "name": str(row.framework),
                "family": str(families[row.framework] or row.framework),
                "fit_seconds": _seconds(row.time_train_s),
                "predict_seconds": _seconds(row.time_infer_s),
            }
            for row in repository.metrics().reset_index().itertuples()
        ]

    def labels(self, folder: str, dataset: str, fold: int, side: str) -> tuple[Any, Any]:
        """Return the labels of the side "val" or "test", and their row numbers or None."""
        repository = self._opened[folder]
        labels = getattr(repository, f"labels_{side}")(dataset, fold)
        # No public call gives the row numbers, and releases after 0.1.0 do not keep them.
        try:
            stored = getattr(repository._ground_truth, f"_label_{side}_dict")
            return labels, stored[dataset][fold].index.to_numpy()
        except AttributeError:
            return labels, None

    def predictions(self, folder: str, dataset: str, fold: int, side: str, name: str) -> Any:
        """Return one configuration's predictions for the side "val" or "test"."""
        predict = getattr(self._opened[folder], f"predict_{side}_multi")
        return predict(dataset, fold, configs=[name])[0].copy()


def _seconds(recorded: Any) -> float | None:
    """A time that was not recorded is missing, NaN or zero."""
    return float(recorded) if recorded is not None and recorded > 0 else None


def main() -> None:
    """Say whether the package is there, and then answer each question until the input ends."""
    # The package prints, so the answers move to a descriptor of their own.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(status: str, value: Any) -> None:
        pickle.dump((status, value), answers)
        answers.flush()

    try:
        repositories = Repositories()
    except ImportError as error:
        send(NO_PACKAGE, str(error))
        return
    send(OK, None)

    while True:
        try:
            method, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            answer = getattr(repositories, method)(*arguments)
        except Exception as error:  # a damaged file can trip almost any exception
            send(FAILED, f"{type(error).__name__}: {error}")
        else:
            send(OK, answer)


if __name__ == "__main__":
    main()
