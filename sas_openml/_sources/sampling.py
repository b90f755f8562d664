"""What a loader needs to know of an experiment."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Sampling:
    """Which rows of a source are used, and how they are split into outer folds."""

    seed: int
    max_rows: int | None
    folds: int | None
    test_share: float | None
    has_classes: bool | None = None
    """Whether the user's loss makes the target a class. Without a loss, the data decide."""
