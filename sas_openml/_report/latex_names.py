"""Collect the names that a user gave in LaTeX, for the paper's text, tables and figures."""

from sas_openml._analysis import Study
from sas_openml._report.escaping import latex
from sas_openml._report.record_tables import fitted_learners


def latex_names_of(study: Study) -> dict[str, str]:
    """Return the LaTeX for each label that has some, of its own or from its full method."""
    methods = study.question.methods
    records = methods | fitted_learners(study)
    names = {label: record.latex for label, record in records.items() if record.latex}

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


def _extended(name: str, start: str, label: str) -> str:
    """Return a label with `name` in place of its `start`."""
    rest = label.removeprefix(start)
    return f"{{{name}}} {latex(rest)}"
