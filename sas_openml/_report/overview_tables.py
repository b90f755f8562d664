"""The tables that span all datasets."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from sas_openml._analysis import MIN_DATASETS
from sas_openml._report.standings import ALPHA, Standings
from sas_openml._report.study import Study
from sas_openml._report.table import Column, Table, column, tabulate, with_interval
from sas_openml._report.wording import MISSING, count, fixed, probability, signed, significant

KIND_HEADINGS = {
    "selector": "Selectors: one learner for each row",
    "combiner": "Combiners: every learner on every row, ranked apart",
    "oracle": "Bound: sees the test labels, never ranked",
    "control": "Control: trained on shuffled features",
}
_OMNIBUS = ["friedman_chi2", "p_value", "iman_davenport_f", "iman_davenport_p"]


def overview_tables(study: Study, standings: Standings | None) -> Iterator[Table]:
    yield _datasets(study)
    yield _settings(study)
    if (study.results["status"] != "ok").any():
        yield _failures(study)
    if standings is not None:
        yield _leaderboard(standings)
        yield _room(standings)
        yield from _by_dataset(study, standings)
        if standings.comparisons:
            yield _pairs(standings)
            if standings.n_datasets >= MIN_DATASETS:
                yield _tests(standings)


def _whole(value: float) -> str:
    return fixed(value, 0)


def _outcomes(row: Mapping[str, Any]) -> str:
    counts = [row[key] for key in ("wins", "ties", "losses")]
    return MISSING if pd.isna(counts[0]) else " / ".join(map(_whole, counts))


def _leaderboard(standings: Standings) -> Table:
    board = standings.board
    columns = [
        column("Mean rank", "mean_rank", fixed),
        with_interval("Mean improvement, %", "mean", "mean_low", "mean_high"),
        with_interval("Median improvement, %", "median", "median_low", "median_high"),
        Column("Win / tie / loss", _outcomes),
    ]
    caption = (
        f"Methods against the single best learner on {count(standings.n_datasets, 'dataset')}. "
        "Combiners are ranked among themselves and the single best. Gap closed (0 at the single "
        "best, 1 at the oracle) and seconds (to fit and predict one fold) are medians."
    )
    if board["p_holm"].notna().any():
        columns.append(column("p", "p_holm", probability))
        caption += (
            " Brackets are 95% bootstrap intervals over datasets, and p is from Wilcoxon's test "
            "with Holm's correction within each kind."
        )
    columns += [column("Gap closed", "gap_closed", fixed), column("Seconds", "seconds", fixed)]
    if (board["datasets"] < standings.n_datasets).any():
        columns += [column("Scored on", "datasets", _whole), column("Failed", "failed", _whole)]
    return tabulate("leaderboard", caption, board, columns, board["kind"].map(KIND_HEADINGS))


def _tests(standings: Standings) -> Table:
    data = pd.DataFrame(
        {"methods": len(found.ranks), "datasets": found.n_datasets}
        | {key: getattr(found, key) for key in (*_OMNIBUS, "critical_difference")}
        for found in standings.comparisons.values()
    ).set_axis(pd.Index([f"{kind}s" for kind in standings.comparisons], name="ranking"))
    columns = [
        column("Methods", "methods"),
        column("Datasets", "datasets"),
        column("Friedman statistic", "friedman_chi2", fixed),
        column("p", "p_value", probability),
        column("Iman-Davenport F", "iman_davenport_f", fixed),
        column("p", "iman_davenport_p", probability),
        column("Critical difference", "critical_difference", fixed),
    ]
    caption = (
        "Do the mean ranks differ at all? Each ranking includes the single best. Friedman's "
        f"statistic is not corrected for ties. The critical difference is Nemenyi's at {ALPHA}."
    )
    return tabulate("tests", caption, data, columns)


def _pairs(standings: Standings) -> Table:
    data = pd.concat(found.pairs.assign(kind=kind) for kind, found in standings.comparisons.items())
    columns = [column("Second", "second", style="name"), Column("Win / tie / loss", _outcomes)]
    caption = "Every pair of methods, with the first one's wins, ties and losses over datasets."
    if standings.n_datasets >= MIN_DATASETS:
        columns += [column("p", "p_value", probability), column("p, Holm", "p_holm", probability)]
        caption += " Wilcoxon's test is on differences relative to the single best's cost."
    headings = data["kind"].map(KIND_HEADINGS)
    return tabulate("pairs", caption, data.set_index("first"), columns, headings)


def _room(standings: Standings) -> Table:
    columns = [
        column("Oracle, %", "oracle", signed),
        column("Control, %", "control", signed),
        column("Best selector", "best_selector", lambda x: MISSING if pd.isna(x) else x, "name"),
        with_interval("Its improvement, %", "improvement", "low", "high"),
        column("p", "p_holm", probability),
        column("Gain distinguishable from zero", "distinguishable"),
    ]
    caption = (
        "Improvement over the single best on each dataset. The interval (95%) and p come from a "
        "paired t-test on the test rows, once all folds have finished. The best selector is picked "
        "on those rows, so p, unlike the interval, is Holm-corrected for the number of selectors."
    )
    return tabulate("room_to_gain", caption, standings.room, columns)


def _by_dataset(study: Study, standings: Standings) -> Iterator[Table]:
    gains, costs = standings.by_dataset("improvement"), standings.by_dataset("cost")
    is_combiner = standings.board["kind"] == "combiner"
    titles = {name: name + " \N{DAGGER}" * int(marked) for name, marked in is_combiner.items()}
    legend = " A dash is a failure or a method that was not run."
    legend += " \N{DAGGER} marks a combiner." * int(is_combiner.any())
    yield tabulate(
        "improvement",
        f"Percent improvement over the single best.{legend}",
        gains,
        [column(title, name, signed) for name, title in titles.items()],
    )
    records = [study.datasets[name].record for name in costs.index]
    yield tabulate(
        "scores",
        f"Test scores in each dataset's own units, which must not be averaged.{legend}",
        costs.mul([-1 if record.maximize else 1 for record in records], axis=0),
        [column(title, name, significant) for name, title in titles.items()],
        pd.Series(f"{r.measure}: {'higher' if r.maximize else 'lower'} is better" for r in records),
    )


def _failures(study: Study) -> Table:
    failed = study.results[study.results["status"] != "ok"].fillna({"error": ""})
    causes = failed.groupby(["dataset", "status", "error"], sort=False).agg(
        methods=("method", lambda labels: ", ".join(labels.unique())), units=("method", "size")
    )
    columns = [
        column("Learner or method", "methods", style="prose"),
        column("Units", "units"),
        column("Status", "status", style="name"),
        column("Cause", "error", style="prose"),
    ]
    caption = "Every failure. A unit is one learner or method on one fold and seed."
    return tabulate("failures", caption, causes.reset_index(["status", "error"]), columns)


def _datasets(study: Study) -> Table:
    data = pd.DataFrame(
        {
            "dataset": name,
            "source": dataset.record.origin.kind if dataset.record.origin else MISSING,
            "measure": dataset.record.measure,
            "rows": dataset.record.n_rows,
            "features": dataset.record.n_features,
            "learners": len(dataset.algorithms),
            "folds_finished": dataset.n_finished,
            "folds": len(dataset.record.folds),
        }
        for name, dataset in study.datasets.items()
    ).set_index("dataset")
    columns = [column(key.capitalize(), key, style="name") for key in ("source", "measure")]
    columns += [column(key.capitalize(), key, "{:,}".format) for key in data.columns[2:5]]
    columns.append(Column("Folds finished", "{folds_finished} of {folds}".format_map))
    return tabulate("datasets", "The datasets, as they were used.", data, columns)


def _settings(study: Study) -> Table:
    learners = {key: value for run in study.runs for key, value in run.manifest.learners.items()}
    data = pd.DataFrame(
        {"label": label, "name": record.name, "kind": record.kind}
        | {"parameters": ", ".join(f"{k}={json.dumps(v)}" for k, v in record.params.items())}
        for label, record in (study.methods | learners).items()
    ).set_index("label")
    columns = [column(key.capitalize(), key, style="name") for key in ("name", "kind")]
    columns.append(column("Parameters", "parameters", style="prose"))
    return tabulate("settings", "Methods and learners, before any tuning.", data, columns)
