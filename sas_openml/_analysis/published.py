"""The folder of published results that `enter` leaves inside an entry's run folder.

It is a run folder with tables and a manifest alone. It has no store and no choices, so its methods
are compared by their mean costs, and never row by row.
"""

from collections.abc import Sequence

from sas_openml._core.errors import InputError
from sas_openml._store import RunFolder

PUBLISHED = "published"
"""The name of the folder, and the key under which its manifest's settings name the suite."""


def is_published(run: RunFolder) -> bool:
    """Tell whether a folder holds published results, and not a run of the user's."""
    return PUBLISHED in run.manifest.experiment


def with_published(runs: Sequence[RunFolder]) -> list[RunFolder]:
    """Return the runs, and after them the published results that came with any of them."""
    own = [run for run in runs if not is_published(run)]
    if not own:
        raise InputError(
            f"{runs[0].directory} has published results only. Name the entry's folder."
        )
    folders = [run.directory for run in runs if is_published(run)]
    folders += [run.directory / PUBLISHED for run in own]
    distinct = {folder.resolve(): folder for folder in folders if (folder / "run.json").is_file()}
    beside = [RunFolder(folder) for folder in distinct.values()]
    return [*own, *filter(is_published, beside)]
