"""Keep the author's folders out of a report, which may go with an anonymous submission."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from sas_openml._store import RunFolder


def path_remover(runs: list[RunFolder]) -> Callable[[str], str]:
    """Return a function that cuts each absolute path in a text down to its last part.

    A folder's name may hold spaces, so those that the runs name are looked for first.
    """
    paths = [Path.home() / "_", *(run.directory.resolve() for run in runs)]
    paths += [
        Path(text) for run in runs for text in _strings(run.manifest.experiment) if text[:1] == "/"
    ]
    folders = sorted({str(folder) for path in paths for folder in path.parents[:-1]}, reverse=True)
    known = "".join(f"{re.escape(folder)}|" for folder in folders)
    quoted = r"""(?<=['"])/[^'"\n]*/(?=[^'"/\n]+/?['"])"""
    bare = rf"""(?<![\w:/.<])(?:{known})(?:/[^/\s'"]+)*/(?=[^/\s])"""
    return partial(re.compile(f"{quoted}|{bare}").sub, "")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
