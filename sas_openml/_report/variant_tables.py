"""Describe the tables of the variants, which stand apart from the rivals: ablations and sweeps."""

from sas_openml._analysis import Ranking
from sas_openml._analysis.wording import listing
from sas_openml._report.shared_columns import comparison_columns, gain_column
from sas_openml._report.table import Table


def variant_tables(ranking: Ranking) -> list[Table]:
    """Return each of the two tables for which the ranking has something to show."""
    tables = []
    if len(ranking.ablation):
        tables.append(_ablation(ranking))
    if ranking.sweeps:
        tables.append(_sweeps(ranking))
    return tables


def _ablation(ranking: Ranking) -> Table:
    rows = ranking.ablation.rename_axis("variant")
    rows["over_baseline"] = ranking.leaderboard["mean"]
    over_baseline = gain_column("Over the baseline", ranking.unit, "over_baseline")
    note = f"The baseline is {ranking.question.baseline_name}."
    columns = [*comparison_columns(ranking), over_baseline._replace(note=note)]
    title = "Each variant's improvement over its full method."
    headings = "Against " + rows["against"]
    # Where there are only sweeps, this is still the one table that tests them against the method.
    swept = rows.index.difference(ranking.ablated.index) if len(ranking.ablated) else []
    return Table("ablation", title, rows, columns, headings, csv_only=swept)


def _sweeps(ranking: Ranking) -> Table:
    headings = {
        point: f"{sweep.label} by {listing(sweep.parameters)}"
        for sweep in ranking.sweeps
        for point in sweep.points
    }
    rows = ranking.leaderboard.loc[list(headings)].rename_axis("setting")
    title = f"Each setting's improvement over {ranking.question.baseline_name}."
    return Table("sweep", title, rows, comparison_columns(ranking), list(headings.values()))
