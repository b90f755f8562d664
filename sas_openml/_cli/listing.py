"""`sas-openml list`."""

import sys

from sas_openml._cli.settings import built_in_experiments
from sas_openml._core.scores import ORACLE, SINGLE_BEST_ALL_ROWS
from sas_openml._portfolio import LEARNERS, PORTFOLIOS
from sas_openml.selectors import Combiner
from sas_openml.selectors._registry import available_selectors


def print_listing() -> None:
    working, broken = available_selectors()
    combiners = {name: cls for name, cls in working.items() if issubclass(cls, Combiner)}
    sections = {
        "Selectors (choose one learner for each row)": {
            **{
                name: _first_line(cls.__doc__)
                for name, cls in working.items()
                if name not in combiners
            },
            SINGLE_BEST_ALL_ROWS: "The single best, refitted on all training rows.",
            ORACLE: "Knows the test labels: a bound, not a method.",
        },
        "Combiners (run every learner on each row)": {
            name: _first_line(cls.__doc__) for name, cls in combiners.items()
        },
        "Learners": LEARNERS,
        "Portfolios": {name: ", ".join(members) for name, members in PORTFOLIOS.items()},
        "Experiments": {
            name: _first_line(path.read_text(encoding="utf-8")).lstrip("# ")
            for name, path in built_in_experiments().items()
        },
    }
    for title, entries in sections.items():
        print(title)
        for name, summary in entries.items():
            print(f"  {name:<21} {summary}")
        print()
    for name, reason in broken.items():
        print(f"Skipped the broken plugin {name!r}: {reason}", file=sys.stderr)


def _first_line(text: str | None) -> str:
    return (text or "").strip().partition("\n")[0]
