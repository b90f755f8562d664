"""Write the benchmark's tables into the manual, from the files in results/.

    python benchmarks/manual_tables.py

Each goes between `<!-- table NAME -->` and `<!-- end -->`. A test fails if one is out of date.
"""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

import pandas as pd
from scipy.stats import spearmanr

from sas_openml._analysis import holm
from sas_openml._analysis.benchmark import duels_of, relative_scores, standings
from sas_openml._analysis.scores import by_dataset
from sas_openml._analysis.wording import fixed, probability, signed, with_interval
from sas_openml._core.scores import improvement

HERE = Path(__file__).parent
PAGES = [HERE.parent / "README.md", HERE.parent / "docs/results.md"]
MARKED = re.compile(r"(<!-- table (\w+) -->\n).*?(<!-- end -->)", re.S)
SUITES = ("r24", "local32")
DEVELOPMENT = (
    *("abalone", "beijing_pm25", "california_housing", "cps88wages", "cpu_activity", "diamonds"),
    *("kin8nm", "kings_county", "lending_club", "naval_propulsion_plant", "sgemm_gpu"),
    *("physiochemical_protein", "cars", "concrete_compressive_strength", "energy_efficiency"),
)
MAIN = ("stacking", "greedy_ensemble", "sas_plus", "sas_fast", "pairwise", "rf_tuned", "sas")
TRAITS = {
    "training_rows": "Training rows",
    "disagreement": "Disagreement: the two best learners' mean distance, over the best's MAE",
    "lead": "The single best's lead over the next learner",
    "unexplained": "The single best's MAE over that of a constant",
}


@cache
def groups(part: str) -> dict[str, pd.DataFrame]:
    suite, local = (
        relative_scores(pd.read_csv(HERE / "results" / name / part / "results.csv"))
        for name in SUITES
    )
    is_used = local["dataset"].isin(DEVELOPMENT)
    return {"r24": suite, "other": local[~is_used], "development": local[is_used]}


def unseen() -> pd.DataFrame:
    return pd.concat([groups("absolute")[name] for name in ("r24", "other")])


def traits_of_tables() -> pd.DataFrame:
    described = (pd.read_csv(HERE / "results" / name / "matrices.csv") for name in SUITES)
    return pd.concat(described).set_index("dataset")


def everything(part: str) -> pd.DataFrame:
    return pd.concat(groups(part).values())


def markdown(columns: dict[str, pd.Series], first: str = "Method") -> str:
    table = pd.DataFrame(columns)
    lines = [[first, *table], ["---", *["--:"] * len(columns)]]
    lines += [[name if " " in name else f"`{name}`", *row] for name, row in table.iterrows()]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def mean_and_median(board: pd.DataFrame) -> pd.Series:
    return board["mean"].map(signed) + " / " + board["median"].map(signed)


def over_tables(gains: pd.DataFrame) -> pd.Series:
    """`mean_and_median` of tables x methods."""
    return mean_and_median(gains.agg(["mean", "median"]).T)


def whole(values: pd.Series) -> pd.Series:
    return values.map(lambda value: fixed(value, 0))


def full(scores: pd.DataFrame) -> str:
    board = standings(scores)
    gains = board[["mean", "mean_low", "mean_high"]].apply(lambda row: with_interval(*row), axis=1)
    return markdown(
        {
            "Kind": board["kind"],
            "Mean gain [95%]": gains,
            "Median": board["median"].map(signed),
            "Worst": board["worst"].map(signed),
            "Wins": whole(board["wins"]),
            "p": board["p_holm"].map(probability),
            "Price, %": whole(board["price"]),
        }
    )


def side_by_side(part: str) -> str:
    boards = {name: standings(scores) for name, scores in groups(part).items()}
    order = standings(everything(part)).drop("single_best")
    columns = {
        f"{name}, {board['datasets'].max():.0f} tables": mean_and_median(board)[order.index]
        for name, board in boards.items()
    }
    return markdown(columns | {"Price, %": whole(order["price"])})


def headline() -> str:
    suite, other = (standings(groups("absolute")[name]) for name in ("r24", "other"))
    price = standings(unseen())["price"]
    columns = {
        "`r24`: mean / median gain": mean_and_median(suite),
        "17 other tables": mean_and_median(other),
        "Price, % of all learners": whole(price),
    }
    return markdown({title: column[["single_best", *MAIN]] for title, column in columns.items()})


def portfolios() -> str:
    """Gains over the `paper` portfolio's single best, whichever learners a method had."""
    weak, strong = (by_dataset(everything(part), "cost") for part in ("paper", "absolute"))
    methods = ["single_best", *(method for method in MAIN if method in weak)]
    columns = {}
    for title, costs in {"With `paper`": weak, "With `strong`": strong}.items():
        gains = improvement(costs.loc[weak.index, methods], weak[["single_best"]].to_numpy())
        columns[title] = over_tables(pd.DataFrame(gains, columns=methods))
    own = mean_and_median(standings(everything("absolute")))[methods]
    return markdown(columns | {"With `strong`, over its own single best": own})


def predictors() -> str:
    traits = traits_of_tables()
    gains = by_dataset(everything("absolute"), "improvement").loc[traits.index]
    columns = {}
    for method in ("sas_plus", "stacking"):
        tests = [spearmanr(traits[trait], gains[method]) for trait in TRAITS]
        cells = [
            f"{fixed(test.statistic)} ({probability(p)})"
            for test, p in zip(tests, holm([test.pvalue for test in tests]), strict=True)
        ]
        columns[f"`{method}`"] = pd.Series(cells, TRAITS.values())
    return markdown(columns, "Rank correlation (p) of the gain with")


def thirds() -> str:
    gains = by_dataset(unseen(), "improvement")
    disagreement = traits_of_tables()["disagreement"][gains.index]
    columns = {}
    for _, third in disagreement.groupby(pd.qcut(disagreement, 3, labels=False)):
        title = f"{fixed(third.min())} to {fixed(third.max())}, {len(third)} tables"
        columns[title] = over_tables(gains.loc[third.index, ["stacking", "sas_plus", "sas_fast"]])
    return markdown(columns, "Disagreement")


def duels() -> str:
    scores = unseen()
    rivals = standings(scores).index.drop(["sas_plus", "oracle", "random", "average"])
    found = duels_of(scores, "sas_plus", list(rivals))
    record = whole(found["wins"]) + " / " + whole(found["ties"]) + " / " + whole(found["losses"])
    columns = {"Wins / ties / losses": record, "p": found["p_holm"].map(probability)}
    return markdown(columns, "`sas_plus` against")


TABLES: dict[str, Callable[[], str]] = {
    "headline": headline,
    "r24": lambda: full(groups("absolute")["r24"]),
    "other": lambda: full(groups("absolute")["other"]),
    "development": lambda: full(groups("absolute")["development"]),
    "duels": duels,
    "squared": lambda: side_by_side("squared"),
    "portfolios": portfolios,
    "predictors": predictors,
    "thirds": thirds,
}


def refreshed(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    return MARKED.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n{found[3]}", text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(refreshed(page), encoding="utf-8")
