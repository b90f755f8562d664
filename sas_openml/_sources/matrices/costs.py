"""A table of measured costs, with a column for each algorithm."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from sas_openml._config.table_source import TableSource
from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml._core.kinds import SourceKind
from sas_openml._core.loss import Measure
from sas_openml._core.matrix import Fold, Matrix
from sas_openml._core.scenario import Rows
from sas_openml._sources.matrices import wide
from sas_openml._sources.names import loosely
from sas_openml._sources.sampling import Sampling
from sas_openml._sources.tables.cells import as_text
from sas_openml._sources.tables.roles import Roles, opened
from sas_openml._sources.tables.rows import usable_rows

_MEASURED = Measure("mean cost", cost_name="cost")
_OUTCOME = r"(?:score|quality|accuracy|correct|reward|error|loss|price)"


def load_costs(source: TableSource, name: str, sampling: Sampling) -> Matrix:
    with opened(source, None, name, keys=("split", "fold")) as table:
        rows = usable_rows(np.zeros(table.n_rows), name, sampling, table.notes)
        splits = _splits(table, rows)
        if len(used := splits[: sampling.folds]) < len(splits):
            table.notes.append(f"The first {len(used)} of its {len(splits)} folds were used.")
        columns = wide.role_columns(table, "cost")
        costs, prices = wide.read_values(table, columns, rows), _prices(table, [*columns], rows)
        _refuse_outcomes(table.unused, columns)
        known = Rows(np.empty(0), costs, rows, prices=prices)
        scenarios = wide.scenarios(table, source, tuple(columns), known, used)
    folds = tuple(Fold(replace(one, measure=_MEASURED).ranked()) for one in scenarios)
    origin = table.origin(SourceKind.COSTS, rows)
    return Matrix(name, origin.model_copy(update={"all_folds": len(used) == len(splits)}), folds)


def _refuse_outcomes(features: list[str], costs: dict[str, str]) -> None:
    """Beside `score_a`, a column such as `cost_usd_a` may well be a price."""
    for name, cost in costs.items():
        endings = "|".join(re.escape(name[at.end() :]) for at in re.finditer(r"^|[\W_]", name))
        pattern = rf"(?i){_OUTCOME}[\W_]+({endings})|({endings})[\W_]+{_OUTCOME}"
        for column in filter(re.compile(pattern).fullmatch, features):
            raise InputError(
                f"{cost!r} and {column!r} both look like outcomes of one algorithm. Call what to "
                "minimise 'cost_<name>' and money 'price_<name>', and --drop other outcomes."
            )


def _prices(table: Roles, algorithms: list[str], rows: Ints) -> Floats | None:
    if not (found := wide.role_columns(table, "price", required=False)):
        return None
    by_loose_name = {loosely(name): column for name, column in found.items()}
    columns = {name: found.get(name) or by_loose_name.get(loosely(name), "") for name in algorithms}
    for stray in sorted({*found.values()} - {*columns.values()}):
        raise InputError(f"{stray!r} is the price of no algorithm. Rename it, or --drop it.")
    for name in (name for name in algorithms if not columns[name]):
        raise InputError(f"it has no column 'price_{name}'. Give all algorithms a price, or none.")
    prices = wide.read_values(table, columns, rows)
    if (is_negative := (prices < 0).any(axis=0)).any():
        raise InputError(f"{columns[algorithms[is_negative.argmax()]]!r} has a negative price.")
    return prices


def _splits(table: Roles, rows: Ints) -> wide.Splits:
    present = {loosely(column) for column in table.unused} & {"split", "fold"}
    if len(present) != 1:
        found = "both. Leave one out with --drop." if present else "neither."
        raise InputError(f"it needs a 'split' column (train or test) or a 'fold', and has {found}")
    if "split" in present:
        return wide.read_split(table, rows)
    labels = as_text(table.take("fold", "fold").iloc[rows]).fillna("").str.lower()
    if (labels == "").any():
        raise InputError(f"the 'fold' column is empty in data row {(labels == '').idxmax() + 1}.")
    numbers = pd.to_numeric(labels.str.replace(",", "."), errors="coerce")
    codes, folds = pd.factorize(labels if numbers.hasnans else numbers, sort=True)
    if not 2 <= len(folds) <= 1000:
        raise InputError(f"the 'fold' column must name 2 to 1,000 folds, but names {len(folds):,}.")
    return [(np.flatnonzero(codes != n), np.flatnonzero(codes == n)) for n in range(len(folds))]
