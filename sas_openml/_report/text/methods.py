"""The paragraph that a paper's methods section needs, from the record of what ran."""

from collections.abc import Iterator

from sas_openml._analysis import ALPHA, MIN_DATASETS, Findings
from sas_openml._analysis.study.merging import Study
from sas_openml._analysis.verdict.caveats import FAILURE_RULE
from sas_openml._analysis.verdict.wording import count, listing, span
from sas_openml._core.kinds import Kind, SourceKind
from sas_openml._core.scores import SINGLE_BEST
from sas_openml._report.text.citations import OPENML, TESTS, cite, cited, data_key

_ORIGINS = {
    SourceKind.OPENML: ("OpenML task", f"with the official splits{cite(OPENML)}"),
    SourceKind.TABLE: ("table", "split by us"),
    SourceKind.PREDICTIONS: ("table", "of ready-made predictions and splits"),
    SourceKind.COSTS: ("table", "of measured costs"),
    SourceKind.ASLIB: ("ASlib scenario", "with the official folds"),
}


def methods_paragraph(findings: Findings) -> str:
    study = findings.study
    parts = (
        _data(study),
        _portfolio(study),
        _methods(study),
        _evaluation(findings),
        [_versions(study)],
    )
    return " ".join(sentence for part in parts for sentence in dict.fromkeys(part))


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
    folds = span((dataset.n_finished for dataset in used), "outer fold")
    rows = span((dataset.record.n_rows for dataset in used), "row")
    yield f"We compared per-instance selection methods on {listing(sources)} ({rows}; {folds})."
    credited = [
        d.name + cite(data_key(d.name)) for d in used if d.record.origin and d.record.origin.credit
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
    if study.learners:
        learners = listing(cited(label, record.name) for label, record in study.learners.items())
        yield f"The portfolio held {learners}, fitted inside each outer fold."
    for dataset in study.datasets.values():
        if not (dataset.n_finished and (protocol := dataset.record.protocol)):
            continue
        if protocol["protocol"] == "crossfit" and dataset.is_timed:
            yield (
                f"Under the crossfit protocol, {protocol['inner_folds']} inner folds in order "
                "of time gave all but the earliest training rows a prediction from their past, "
                "and a model of all training rows predicted the test rows."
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
            if not dataset.is_timed:
                yield "Our own splits were stratified by class."
        elif protocol["clip"]:
            yield "Predictions were clipped to the range of the training targets."


def _methods(study: Study) -> Iterator[str]:
    methods = study.question.methods
    for kind in (Kind.SELECTOR, Kind.COMBINER):
        if labels := [
            cited(label, m.name)
            for label, m in methods.items()
            if m.kind == kind and label != SINGLE_BEST
        ]:
            yield f"The {kind}{'s were' if labels[1:] else ' was'} {listing(labels)}."
    if study.used:
        yield "Every method was offered the same inputs: all that is known of the training rows."
    for extra in ("target", "predictions")[: 2 * bool(study.used)]:
        users = [label for label, inputs in study.used.items() if extra in inputs]
        yield f"Beside features and costs, {listing(users or ['no method'])} used the {extra}."
    searches: dict[tuple[str, int], list[str]] = {}
    for label, tuning in study.tuned.items():
        searches.setdefault((tuning["search"], tuning["budget"]), []).append(label)
    for (search, budget), labels in searches.items():
        yield (
            f"We tuned {listing(labels)} on training rows by {search} search, with up to "
            f"{count(budget, 'configuration')} each."
        )
    yield "Nothing else was tuned." if searches else "No hyperparameter search was run."


def _evaluation(findings: Findings) -> Iterator[str]:
    study = findings.study
    experiments = [run.manifest.experiment for run in study.runs]
    seeds = listing(dict.fromkeys(experiment["seed"] for experiment in experiments))
    yield (
        f"The base seed was {seeds}, and each method was fitted under "
        f"{count(experiments[0]['n_seeds'], 'seed')} per fold."
    )
    scales = [dataset.record.scale for dataset in study.datasets.values() if dataset.n_finished]
    measures = " or ".join(dict.fromkeys(scale.name for scale in scales)) or "mean cost"
    costs = " or ".join(dict.fromkeys(scale.cost_name for scale in scales)) or "cost"
    yield (
        f"A method's score on a dataset is its {measures} over the test rows of all folds and "
        f"seeds. Its improvement is the percentage by which its mean {costs} is better than "
        f"that of {study.question.baseline_name}. The single best learner was chosen on training "
        "rows. Within a dataset we use paired t-tests, in which a group, a block of time or a set "
        "of identical rows counts as one observation, and in which the variance is multiplied by "
        "2 - 1/k where k folds train on one another's test rows."
    )
    n = findings.standings.n_datasets if findings.standings else 0
    if n >= MIN_DATASETS:
        yield (
            "Across datasets, selectors and combiners are ranked apart. We report the Friedman and "
            "Iman-Davenport tests, Nemenyi's critical difference, Wilcoxon signed-rank tests with "
            f"Holm's correction{cite(TESTS)} (all at the {ALPHA} level) and 95% percentile "
            "bootstrap intervals."
        )
    elif n > 1:
        yield (
            f"The datasets were too few for a test across them{cite(TESTS)}. The 95% intervals of "
            "means over them are Student's."
        )
    yield FAILURE_RULE


def _versions(study: Study) -> str:
    pairs = dict.fromkeys(item for run in study.runs for item in run.manifest.versions.items())
    return f"We used {listing(cited(f'{name} {version}', name) for name, version in pairs)}."
