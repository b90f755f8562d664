"""Write the paragraphs that a paper's methods section needs, from the record of what ran."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from sas_openml._analysis import ALPHA, MIN_DATASETS, RANKED, DatasetRuns, Findings, Study
from sas_openml._analysis.published import PUBLISHED
from sas_openml._analysis.wording import count, listing
from sas_openml._core.dataset import Origin
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.scenario import Rows
from sas_openml._core.scores import PERCENT, SINGLE_BEST
from sas_openml._core.text import slug
from sas_openml._report.markup import as_latex, as_markdown, citation
from sas_openml._report.method_descriptions import descriptions
from sas_openml._report.record_tables import fitted_learners, inputs_used, searches

# Keys of references.bib. A method that is ours has none.
_PAPERS = {
    "sas": "beel2020siamese",
    "pairwise": "xu2012evaluating",
    "ola": "woods1997local",
    "knora_u": "ko2008dynamic",
    "meta_des": "cruz2015metades",
    "stacking": "wolpert1992stacked",
    "greedy_ensemble": "caruana2004ensemble",
    **dict.fromkeys(("lightgbm", "strong_lightgbm"), "ke2017lightgbm"),
    **dict.fromkeys(("catboost", "strong_catboost"), "prokhorenkova2018catboost"),
    "scikit-learn": "pedregosa2011scikit",
}
# The learners whose names do not tell a reader what they are.
_LEARNERS = {
    "strong_lightgbm": "LightGBM with early stopping",
    "strong_catboost": "CatBoost with early stopping",
    "tabular_network": "a neural network on periodic inputs",
    "neighbours": "nearest neighbours under a learnt distance",
    "splines": "an additive model",
}

_LIVE_HOSTS = (None, "openml.org", "www.openml.org", "api.openml.org")
# For each kind of source, the noun that is counted and the words that follow it.
_ORIGINS = {
    SourceKind.OPENML: (
        "OpenML task",
        "with the official splits" + citation("vanschoren2013openml"),
    ),
    SourceKind.TABARENA: (
        "OpenML task",
        f"with the official splits{citation('vanschoren2013openml')} and the predictions stored "
        f"by TabArena{citation('erickson2026tabarena')}",
    ),
    SourceKind.TABLE: ("table", "split by us"),
    SourceKind.PREDICTIONS: ("table", "of ready-made predictions and splits"),
    SourceKind.COSTS: ("table", "of measured costs"),
    SourceKind.ASLIB: ("ASlib scenario", "with the official folds"),
}


def methods_files(findings: Findings, latex_names: Mapping[str, str]) -> dict[str, str]:
    """Return the texts of `methods.md` and `methods.tex`."""
    study = findings.study
    topics = [
        [*_data(study)],
        [*_portfolio(study)],
        [*_methods(study), *_tuning(study)],
        [*_evaluation(findings), _libraries(study)],
    ]
    # What holds of several datasets is said once.
    paragraphs = [" ".join(dict.fromkeys(sentences)) for sentences in topics if sentences]
    return {
        "methods.md": "\n".join(f"{as_markdown(text)}\n" for text in paragraphs),
        "methods.tex": "\n".join(f"{as_latex(text, latex_names)}\n" for text in paragraphs),
    }


def _cited(label: str, name: str) -> str:
    """Return the label, with a citation if the method or library of this name has a paper."""
    return label + citation(_PAPERS[name]) if name in _PAPERS else label


def _span(numbers: Iterable[int], noun: str) -> str:
    """Write `5 folds`, or `2 to 10 folds` where the numbers differ."""
    distinct = set(numbers)
    most = count(max(distinct), noun)
    return f"{min(distinct):,} to {most}" if len(distinct) > 1 else most


def _data(study: Study) -> Iterator[str]:
    used = [dataset for dataset in study.datasets.values() if dataset.n_finished]
    if not used:
        return
    origins = {dataset.name: dataset.record.origin for dataset in used if dataset.record.origin}
    kinds = [origin.kind for origin in origins.values()]
    sources = [
        f"{count(kinds.count(kind), noun)} {details}"
        for kind, (noun, details) in _ORIGINS.items()
        if kind in kinds
    ]
    folds = _span((dataset.n_finished for dataset in used), "outer fold")
    rows = _span((dataset.record.n_rows for dataset in used), "row")
    yield f"We compared per-instance selection methods on {listing(sources)} ({rows}; {folds})."

    for run in study.published:
        suite = run.manifest.experiment[PUBLISHED]
        yield f"We used tables and splits of the benchmark {suite} of sas-openml."
    yield from _openml_ids(origins)
    credited = [name for name, origin in origins.items() if origin.credit]
    if credited:
        cited = [name + citation(f"data:{slug(name)}") for name in credited]
        yield f"The data included {listing(cited)}."
    for name, origin in origins.items():
        if origin.kind is SourceKind.ASLIB:
            are_charged = study.datasets[name].record.feature_costs
            yield f"Feature costs were {'charged' if are_charged else 'left out'}."

    yield from _our_splits(used)
    n_sampled = sum(not origin.all_rows for origin in origins.values())
    if n_sampled:
        yield f"For {count(n_sampled, 'dataset')} we used a random sample of the rows."
    n_shortened = sum(not origin.all_folds for origin in origins.values())
    if n_shortened:
        yield f"For {count(n_shortened, 'dataset')} we used only some of the official folds."


def _our_splits(datasets: Iterable[DatasetRuns]) -> Iterator[str]:
    """Name the tables that were not simply split at random."""
    timed = []
    grouped = []
    for dataset in datasets:
        origin = dataset.record.origin
        rows = _test_rows(dataset) if origin and origin.kind is SourceKind.TABLE else None
        if rows is None:
            continue
        if rows.times is not None:
            timed.append(dataset.name)
        elif rows.groups is not None:
            grouped.append(dataset.name)
    if grouped:
        yield f"On {listing(grouped)}, the splits kept groups of related rows together."
    if timed:
        yield f"On {listing(timed)}, the test rows were later than the training rows."


def _openml_ids(origins: Mapping[str, Origin]) -> Iterator[str]:
    """Name each task with its dataset, under its suite."""
    # An id means something on one server only.
    tasks: dict[tuple[int | None, bool], list[str]] = {}
    for name, origin in origins.items():
        if origin.task_id:
            host = urlsplit(origin.server or "").hostname
            own = tasks.setdefault((origin.suite_id, host in _LIVE_HOSTS), [])
            own.append(f"{origin.task_id} ({name})")
    for (suite, is_live), own in tasks.items():
        source = f"OpenML suite {suite}" if suite else "OpenML"
        server = "" if is_live else ", on a server other than openml.org,"
        noun = "tasks" if len(own) > 1 else "task"
        yield f"From {source}{server} we used {noun} {listing(own)}."


def _portfolio(study: Study) -> Iterator[str]:
    learners = [_learner(label, record.name) for label, record in fitted_learners(study).items()]
    if learners:
        yield f"The portfolio held {listing(learners)}, fitted inside each outer fold."
        yield "The time to answer a row is measured CPU time, with the learners that are called."
    for dataset in study.datasets.values():
        origin = dataset.record.origin
        if dataset.n_finished and origin and origin.kind is SourceKind.TABARENA:
            yield from _tabarena(origin)
        protocol = dataset.record.protocol
        if not dataset.n_finished or not protocol:
            continue
        is_timed = _is_timed(dataset)
        yield _protocol(protocol, is_timed)
        if dataset.record.classes:
            yield "Class probabilities were calibrated on training rows wherever that helped."
            if not is_timed:
                yield "Our own splits were stratified by class."
        elif protocol["clip"]:
            yield (
                "Predictions were clipped to the range of the training targets, which was "
                "widened along a trend where the training rows showed one."
            )


def _learner(label: str, name: str) -> str:
    explained = f"{label} ({_LEARNERS[name]})" if name in _LEARNERS else label
    return _cited(explained, name)


def _tabarena(origin: Origin) -> Iterator[str]:
    yield (
        "We fitted none of TabArena's learners. A training row's prediction is out of fold, and a "
        "test row's is the mean of the inner models or, where TabArena refits, that of one model "
        "of all training rows. Models that stop early did so on their held-out fold, which "
        "flatters the training rows a little."
    )
    if "portfolio" in origin.facts:
        yield str(origin.facts["portfolio"])
    yield "Their times are those that TabArena recorded on its own hardware, which includes GPUs."


def _is_timed(dataset: DatasetRuns) -> bool:
    """Tell whether time ordered a dataset's inner splits, as far as the store tells."""
    rows = _test_rows(dataset)
    return rows is not None and rows.times is not None


def _test_rows(dataset: DatasetRuns) -> Rows | None:
    """Return the first fold's test rows, if the store has them with their groups and times."""
    run = dataset.main.run
    folds = dataset.main.filled_folds
    if not folds or run.manifest.format == 1:
        return None
    try:
        return run.scenario(folds[0]).test
    except InputError:  # the folder has lost its store
        return None


def _protocol(protocol: Mapping[str, Any], is_timed: bool) -> str:
    """Say how the learners' predictions for the training rows and the test rows were made."""
    name = protocol["protocol"]
    if name == "holdout":
        size = protocol["learner_rows"]
        part = f"{100 * size:.4g}%" if size < 1 else f"{size:,.0f}"
        return (
            f"Under the holdout protocol, the learners were trained on {part} of the training "
            "rows and the selectors on the rest."
        )
    start = f"Under the {name} protocol, {protocol['inner_folds']} inner folds"
    if is_timed:
        return (
            f"{start} in order of time gave all but the earliest training rows a prediction from "
            "their past, and a model of all training rows predicted the test rows."
        )
    if name == "refit":
        on_test = "each learner was fitted again on all training rows to predict the test rows"
    else:
        on_test = "a test row's prediction was the mean of the inner models"
    return f"{start} gave every training row an out-of-fold prediction, and {on_test}."


def _methods(study: Study) -> Iterator[str]:
    for kind in RANKED:
        labels = [
            _cited(label, method.name)
            for label, method in study.question.methods.items()
            if method.kind == kind and label not in (SINGLE_BEST, *study.question.unranked)
        ]
        if labels:
            subject = f"The {kind}s were" if len(labels) > 1 else f"The {kind} was"
            yield f"{subject} {listing(labels)}."
    yield from descriptions(study.question)

    used = inputs_used(study)
    if used:
        yield "Every method was offered the same inputs: all that is known of the training rows."
        users: dict[str, list[str]] = {}
        for label, inputs in used.items():
            full = study.question.variants.get(label)
            is_like_its_full_method = full in used and used[full] == inputs
            if inputs and not is_like_its_full_method:
                users.setdefault(listing(f"the {name}" for name in inputs), []).append(label)
        clauses = [f"{listing(labels)} used {extras}" for extras, labels in users.items()]
        if clauses:
            yield f"Beside features and costs, {'; '.join(clauses)}."
        else:
            yield "None used more than the features and the costs."


def _tuning(study: Study) -> Iterator[str]:
    labels_by_search: dict[tuple[str, int], list[str]] = {}
    for label, tuning in searches(study).items():
        labels_by_search.setdefault((tuning["search"], tuning["budget"]), []).append(label)
    for (search, budget), labels in labels_by_search.items():
        yield (
            f"We tuned {listing(labels)} on training rows by {search} search, with up to "
            f"{count(budget, 'configuration')} each."
        )
    if labels_by_search:
        yield "Any setting named above is where such a search began. Nothing else was tuned."
    elif study.question.sweeps:
        yield "No hyperparameter search was run on training rows."
    else:
        yield "No hyperparameter search was run."


def _evaluation(findings: Findings) -> Iterator[str]:
    experiments = [run.manifest.experiment for run in findings.study.runs]
    seeds = dict.fromkeys(experiment["seed"] for experiment in experiments)
    yield (
        f"The base seed was {listing(seeds)}, and each method was fitted under "
        f"{count(experiments[0]['n_seeds'], 'seed')} per fold. The single best learner was chosen "
        "on training rows."
    )
    for ranking in findings.rankings:
        size = "percentage" if ranking.unit == PERCENT else "amount"
        yield (
            f"For {ranking.title}, a method's improvement is the {size} by which its mean "
            f"{ranking.datasets[0].record.cost_name} on the test rows of all folds and seeds is "
            f"better than that of {ranking.question.baseline_name}."
        )
    yield (
        "Within a dataset we use paired t-tests, in which a group, a block of time or a set of "
        "identical rows counts as one observation, and in which the variance is multiplied by "
        "2 \N{MINUS SIGN} 1/k where k folds train on one another's test rows."
    )
    for ranking in findings.rankings:
        if ranking.n_datasets >= MIN_DATASETS:
            demsar = citation("demsar2006statistical")
            yield (
                "Across datasets with one measure, selectors and combiners are ranked apart. We "
                "report the Friedman and Iman-Davenport tests, Nemenyi's critical difference, "
                f"Wilcoxon signed-rank tests with Holm's correction{demsar} "
                f"(all at the {ALPHA} level) and 95% percentile bootstrap intervals."
            )
        elif ranking.n_datasets > 1:
            yield f"Means over fewer than {MIN_DATASETS} datasets have Student's 95% intervals."
    yield (
        "A method that fails on any fold or seed of a dataset ranks last there and counts as a "
        "loss. A learner that fails leaves that fold's portfolio for all methods alike."
    )


def _libraries(study: Study) -> str:
    libraries = []
    for run in study.runs:
        for name, version in run.manifest.versions.items():
            title = "Python" if name == "python" else name
            libraries.append(_cited(f"{title} {version}", name))
    return f"We used {listing(dict.fromkeys(libraries))}."
