"""The paragraph that a paper's methods section needs."""

from collections.abc import Iterator
from typing import Any

from sas_openml._report.caveats import FAILURE_RULE
from sas_openml._report.standings import ALPHA
from sas_openml._report.study import Study
from sas_openml._report.wording import count, listing, span

_ORIGINS = {
    "openml": ("OpenML task", "with the official splits"),
    "table": ("table", "split by us"),
    "predictions": ("table", "of ready-made predictions and splits"),
    "aslib": ("ASlib scenario", "without feature costs"),
}


def methods_paragraph(study: Study) -> str:
    return " ".join([*_data(study), *_portfolio(study), *_evaluation(study), _versions(study)])


def _data(study: Study) -> Iterator[str]:
    used = [dataset for dataset in study.datasets.values() if dataset.n_finished]
    if not used:
        return
    origins = [dataset.record.origin for dataset in used if dataset.record.origin]
    kinds = [str(origin.kind) for origin in origins]
    sources = (
        f"{count(kinds.count(kind), noun)} {how}"
        for kind, (noun, how) in _ORIGINS.items()
        if kind in kinds
    )
    folds = span((dataset.n_finished for dataset in used), "outer fold")
    rows = span((dataset.record.n_rows for dataset in used), "row")
    yield f"We compared per-instance selection methods on {listing(sources)} ({rows}; {folds})."
    if sampled := sum(not origin.all_rows for origin in origins):
        yield f"For {count(sampled, 'dataset')} we used a random sample of the rows."
    if shortened := sum(not origin.all_folds for origin in origins):
        yield f"For {count(shortened, 'dataset')} we used only some of the official folds."


def _portfolio(study: Study) -> Iterator[str]:
    manifest = next((run.manifest for run in study.runs if run.manifest.learners), None)
    if manifest is None:
        return
    experiment = manifest.experiment
    yield f"The portfolio held {listing(manifest.learners)}, fitted inside each outer fold."
    if experiment["protocol"] == "crossfit":
        yield (
            f"Under the crossfit protocol, {experiment['inner_folds']} inner folds gave every "
            "training row an out-of-fold prediction, and a test row's prediction was the mean of "
            "the inner models."
        )
    else:
        size = experiment["learner_rows"]
        part = f"{100 * size:.4g}%" if size < 1 else f"{size:,.0f}"
        yield (
            f"Under the holdout protocol, the learners were trained on {part} of the training "
            "rows and the selectors on the rest."
        )
    if experiment["clip"]:
        yield "Predictions were clipped to the range of the training targets."


def _tuning(tuning: dict[str, Any] | None, fits_learners: bool) -> str:
    parts = ["learners"] * fits_learners + ["selectors"]
    if not tuning or not (tuned := [part for part in parts if tuning[part]]):
        return "No hyperparameter search was run."
    return (
        f"The {listing(tuned)} were tuned on training rows by {tuning['search']} search, with up "
        f"to {count(tuning['budget'], 'configuration')} each."
    )


def _evaluation(study: Study) -> Iterator[str]:
    experiments = [run.manifest.experiment for run in study.runs]
    yield _tuning(experiments[0]["tuning"], any(run.manifest.learners for run in study.runs))
    seeds = listing(dict.fromkeys(experiment["seed"] for experiment in experiments))
    yield (
        f"The base seed was {seeds}, and each method was fitted under "
        f"{count(experiments[0]['n_seeds'], 'seed')} per fold."
    )
    measures = " or ".join(dict.fromkeys(d.record.measure for d in study.datasets.values()))
    yield (
        f"A method's score on a dataset is its {measures} over the test rows of all folds and "
        "seeds. Its improvement is the percentage by which that is better than the score of the "
        "single best learner, which was chosen on training rows. The dataset is the unit of "
        "comparison, and selectors and combiners are ranked apart. Where the number of datasets "
        "allows, we report the Friedman and Iman-Davenport tests, Nemenyi's critical difference, "
        f"Wilcoxon signed-rank tests with Holm's correction (all at the {ALPHA} level) and 95% "
        "percentile bootstrap intervals."
    )
    yield FAILURE_RULE


def _versions(study: Study) -> str:
    pairs = (item for run in study.runs for item in run.manifest.versions.items())
    return f"We used {listing(dict.fromkeys(f'{name} {version}' for name, version in pairs))}."
