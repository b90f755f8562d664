"""Keep the author's folders out of a report, which may go with an anonymous submission."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sas_openml._store import RunFolder

# The folders of a path in quotes, where any of them may hold spaces.
_QUOTED_FOLDERS = r"""(?<=['"])/[^'"\n]*/(?=[^'"/\n]+/?['"])"""
# Elsewhere a path starts with a slash that is no part of a word, a web address or a closing tag.
_START_OF_PATH = r"(?<![\w:/.<])"
_PLAIN_FOLDERS = r"""(?:/[^/\s'"]+)*/(?=[^/\s])"""


def path_remover(runs: list[RunFolder]) -> Callable[[str], str]:
    """Return a function that cuts each absolute path in a text down to its last part.

    A folder's name may hold spaces, so those that the runs name are looked for first.
    """
    # In reverse order a folder comes before its parents, so the longest one matches.
    known = sorted(_known_folders(runs), reverse=True)
    any_known = "|".join(map(re.escape, known))
    unquoted_folders = f"{_START_OF_PATH}(?:{any_known})?{_PLAIN_FOLDERS}"
    return partial(re.compile(f"{_QUOTED_FOLDERS}|{unquoted_folders}").sub, "")


def _known_folders(runs: list[RunFolder]) -> set[str]:
    """Return the home folder, and all folders above the runs and the files that they name."""
    paths = [Path.home() / "any file"]
    for run in runs:
        paths.append(run.directory.resolve())
        paths += [Path(text) for text in _strings(run.manifest.experiment) if text.startswith("/")]
    return {str(folder) for path in paths for folder in path.parents[:-1]}  # but for the root


def _strings(value: Any) -> Iterator[str]:
    """Yield every string in nested lists and in the values of nested dicts."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
