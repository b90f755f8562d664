"""Collect the names that a user gave in LaTeX, for the paper's text, tables and figures."""

import re
from collections import Counter

from sas_openml._analysis import Study
from sas_openml._report.escaping import latex
from sas_openml._report.record_tables import fitted_learners


def latex_names_of(study: Study) -> dict[str, str]:
    """Return the LaTeX for each label that has some: its own, its class's or its full method's."""
    methods = study.question.methods
    records = methods | fitted_learners(study)
    names = {label: record.latex for label, record in records.items() if record.latex}
    names = _class_names(study) | names

    for sweep in study.question.sweeps:
        given = {methods[label].latex for label in sweep.points}
        shared = given.pop() if len(given) == 1 else None
        if shared:  # A name that all points have is the sweep's, and does not tell them apart.
            names.setdefault(sweep.label, shared)
            names |= {label: _extended(shared, sweep.label, label) for label in sweep.points}
    for label, record in methods.items():
        full = record.variant_of
        if full in names and label.startswith(f"{full} "):
            names.setdefault(label, _extended(names[full], full, label))
    return names


def _class_names(study: Study) -> dict[str, str]:
    """Name a user's method by its class if its label is an import path, and no two would clash."""
    methods = study.question.methods
    paths = [label for label in study.question.own if label == methods[label].name]
    classes = {path: re.split("[.:]", path)[-1] for path in paths}
    taken = Counter([*methods, *fitted_learners(study), *classes.values()])
    return {path: latex(name) for path, name in classes.items() if taken[name] == 1}


def _extended(name: str, start: str, label: str) -> str:
    """Return a label with `name` in place of its `start`."""
    rest = label.removeprefix(start)
    return f"{{{name}}} {latex(rest)}"
