"""The paragraph that a paper's methods section needs, from the record of what ran."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from sas_openml._analysis import ALPHA, MIN_DATASETS, DatasetRuns, Findings, Study
from sas_openml._analysis.wording import count, listing
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import Kind, SourceKind
from sas_openml._core.scores import PERCENT, SINGLE_BEST
from sas_openml._core.text import slug
from sas_openml._report.escaping import latex_prose, markdown
from sas_openml._report.record import fitted_learners, inputs_used, searches

# Keys of references.bib. A method that is ours has none.
_PAPERS = {
    "sas": "beel2020siamese",
    "pairwise": "xu2008satzilla",
    "ola": "woods1997local",
    "knora_u": "ko2008dynamic",
    "meta_des": "cruz2015metades",
    "stacking": "wolpert1992stacked",
    "greedy_ensemble": "caruana2004ensemble",
    **dict.fromkeys(("lightgbm", "strong_lightgbm"), "ke2017lightgbm"),
    **dict.fromkeys(("catboost", "strong_catboost"), "prokhorenkova2018catboost"),
    "scikit-learn": "pedregosa2011scikit",
}
# Two of Unicode's noncharacters, which are set aside for a program's own use.
_CITE = "\ufdd0{}\ufdd1".format
_CITED = re.compile(_CITE("([a-z0-9_:-]+)"))
_ORIGINS = {
    SourceKind.OPENML: ("OpenML task", f"with the official splits{_CITE('vanschoren2013openml')}"),
    SourceKind.TABLE: ("table", "split by us"),
    SourceKind.PREDICTIONS: ("table", "of ready-made predictions and splits"),
    SourceKind.COSTS: ("table", "of measured costs"),
    SourceKind.ASLIB: ("ASlib scenario", "with the official folds"),
}


def methods_files(findings: Findings, names: Mapping[str, str]) -> dict[str, str]:
    study = findings.study
    versions = dict.fromkeys(item for run in study.runs for item in run.manifest.versions.items())
    libraries = listing(_cited(f"{name} {version}", name) for name, version in versions)
    sentences = [*_data(study), *_portfolio(study), *_methods(study), *_evaluation(findings)]
    text = " ".join([*dict.fromkeys(sentences), f"We used {libraries}."])
    latex = "".join(
        f"~\\cite{{{part}}}" if place % 2 else latex_prose(part, names)
        for place, part in enumerate(_CITED.split(text))
    )
    return {"methods.md": f"{markdown(_CITED.sub('', text))}\n", "methods.tex": f"{latex}\n"}


def _cited(label: str, name: str) -> str:
    return label + _CITE(_PAPERS[name]) if name in _PAPERS else label


def _span(numbers: Iterable[int], noun: str) -> str:
    """`5 folds`, or `2 to 10 folds` where they differ."""
    *lower, most = sorted(set(numbers))
    return f"{lower[0]:,} to {count(most, noun)}" if lower else count(most, noun)


def _is_timed(dataset: DatasetRuns) -> bool:
    """Whether time ordered its inner splits, as far as the store tells."""
    run, folds, _ = dataset.sources[0]
    first = next((fold for fold in folds if fold.scenario and run.manifest.format > 1), None)
    with suppress(InputError):
        return first is not None and run.scenario(first).test.times is not None
    return False


def _data(study: Study) -> Iterator[str]:
    used = [dataset for dataset in study.datasets.values() if dataset.n_finished]
    if not used:
        return
    origins = [dataset.record.origin for dataset in used if dataset.record.origin]
    kinds = [origin.kind for origin in origins]
    sources = (
        f"{count(kinds.count(kind), noun)} {how}"
        for kind, (noun, how) in _ORIGINS.items()
        if kind in kinds
    )
    folds = _span((dataset.n_finished for dataset in used), "outer fold")
    rows = _span((dataset.record.n_rows for dataset in used), "row")
    yield f"We compared per-instance selection methods on {listing(sources)} ({rows}; {folds})."
    credited = [
        d.name + _CITE(f"data:{slug(d.name)}")
        for d in used
        if d.record.origin and d.record.origin.credit
    ]
    if credited:
        yield f"The data included {listing(credited)}."
    for record in (
        d.record for d in used if d.record.origin and d.record.origin.kind is SourceKind.ASLIB
    ):
        yield f"Feature costs were {'charged' if record.feature_costs else 'left out'}."
    if sampled := sum(not origin.all_rows for origin in origins):
        yield f"For {count(sampled, 'dataset')} we used a random sample of the rows."
    if shortened := sum(not origin.all_folds for origin in origins):
        yield f"For {count(shortened, 'dataset')} we used only some of the official folds."


def _portfolio(study: Study) -> Iterator[str]:
    if fitted := fitted_learners(study):
        learners = listing(_cited(label, record.name) for label, record in fitted.items())
        yield f"The portfolio held {learners}, fitted inside each outer fold."
    for dataset in study.datasets.values():
        if not (dataset.n_finished and (protocol := dataset.record.protocol)):
            continue
        if protocol["protocol"] != "holdout" and _is_timed(dataset):
            yield (
                f"Under the {protocol['protocol']} protocol, {protocol['inner_folds']} inner folds "
                "in order of time gave all but the earliest training rows a prediction from their "
                "past, and a model of all training rows predicted the test rows."
            )
        elif protocol["protocol"] == "refit":
            yield (
                f"Under the refit protocol, {protocol['inner_folds']} inner folds gave every "
                "training row an out-of-fold prediction, and each learner was fitted again on all "
                "training rows to predict the test rows."
            )
        elif protocol["protocol"] == "crossfit":
            yield (
                f"Under the crossfit protocol, {protocol['inner_folds']} inner folds gave every "
                "training row an out-of-fold prediction, and a test row's prediction was the "
                "mean of the inner models."
            )
        else:
            size = protocol["learner_rows"]
            part = f"{100 * size:.4g}%" if size < 1 else f"{size:,.0f}"
            yield (
                f"Under the holdout protocol, the learners were trained on {part} of the training "
                "rows and the selectors on the rest."
            )
        if dataset.record.classes:
            yield "Class probabilities were calibrated on training rows wherever that helped."
            if not _is_timed(dataset):
                yield "Our own splits were stratified by class."
        elif protocol["clip"]:
            yield (
                "Predictions were clipped to the range of the training targets, which was "
                "widened along a trend where the training rows showed one."
            )


def _methods(study: Study) -> Iterator[str]:
    methods = study.question.methods
    for kind in (Kind.SELECTOR, Kind.COMBINER):
        if labels := [
            _cited(label, m.name)
            for label, m in methods.items()
            if m.kind == kind and label != SINGLE_BEST
        ]:
            yield f"The {kind}{'s were' if labels[1:] else ' was'} {listing(labels)}."
    if used := inputs_used(study):
        yield "Every method was offered the same inputs: all that is known of the training rows."
        for extra in ("target", "predictions"):
            users = [label for label, inputs in used.items() if extra in inputs]
            yield f"Beside features and costs, {listing(users or ['no method'])} used the {extra}."
    tuned: dict[tuple[str, int], list[str]] = {}
    for label, tuning in searches(study).items():
        tuned.setdefault((tuning["search"], tuning["budget"]), []).append(label)
    for (search, budget), labels in tuned.items():
        yield (
            f"We tuned {listing(labels)} on training rows by {search} search, with up to "
            f"{count(budget, 'configuration')} each."
        )
    yield "Nothing else was tuned." if tuned else "No hyperparameter search was run."


def _evaluation(findings: Findings) -> Iterator[str]:
    experiments = [run.manifest.experiment for run in findings.study.runs]
    seeds = listing(dict.fromkeys(experiment["seed"] for experiment in experiments))
    yield (
        f"The base seed was {seeds}, and each method was fitted under "
        f"{count(experiments[0]['n_seeds'], 'seed')} per fold. The single best learner was chosen "
        "on training rows."
    )
    for ranking in findings.rankings:
        yield (
            f"For {ranking.title}, a method's improvement is the "
            f"{'percentage' if ranking.unit == PERCENT else 'amount'} by which its mean "
            f"{ranking.datasets[0].record.cost_name} on the test rows of all folds and seeds is "
            f"better than that of {ranking.question.baseline_name}."
        )
    yield (
        "Within a dataset we use paired t-tests, in which a group, a block of time or a set of "
        "identical rows counts as one observation, and in which the variance is multiplied by "
        "2 - 1/k where k folds train on one another's test rows."
    )
    for ranking in findings.rankings:
        if ranking.n_datasets >= MIN_DATASETS:
            yield (
                "Across datasets with one measure, selectors and combiners are ranked apart. We "
                "report the Friedman and Iman-Davenport tests, Nemenyi's critical difference, "
                f"Wilcoxon signed-rank tests with Holm's correction{_CITE('demsar2006statistical')}"
                f" (all at the {ALPHA} level) and 95% percentile bootstrap intervals."
            )
        elif ranking.n_datasets > 1:
            yield f"Means over fewer than {MIN_DATASETS} datasets have Student's 95% intervals."
    yield (
        "A method that fails on any fold or seed of a dataset ranks last there and counts as a "
        "loss. A learner that fails leaves that fold's portfolio for all methods alike."
    )
