"""Write docs/results.md and the README's table from the files in results/.

    python benchmarks/results_page.py

The words are in pages/. A test fails if either page is out of date. After a new run, read them
again: the figures follow the results, but what the sentences conclude from them does not.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import jinja2
import pandas as pd

from sas_openml._analysis.benchmark import duels_of, relative_scores, standings
from sas_openml._analysis.pooling import by_dataset
from sas_openml._analysis.wording import fixed, p_equals, probability, signed, with_interval

HERE = Path(__file__).parent
RESULTS = HERE / "results"
SUITES = ("r24", "lab12")
OTHER_RUNS = {
    "squared": "r24/squared/results.csv",
    "modern": "modern.csv",
    "classes": "classification.csv",
}
HEADLINE = re.compile(r"(?<=<!-- table headline -->\n).*?(?=<!-- end -->)", re.S)


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(RESULTS / name)


def tables() -> dict[str, object]:
    scores = {name: relative_scores(read(f"{name}/absolute/results.csv")) for name in SUITES}
    scores["both"] = pd.concat(scores.values())
    published = [read(f"{name}/absolute/results.csv") for name in SUITES]
    scores["ladder"] = relative_scores(pd.concat([*published, read("ladder.csv")]))
    scores["rebuilt"] = relative_scores(pd.concat([*published, read("soft_vote.csv")]))
    scores |= {name: relative_scores(read(path)) for name, path in OTHER_RUNS.items()}
    return {
        "board": {name: standings(one) for name, one in scores.items()},
        "gains": {name: by_dataset(one, "improvement") for name, one in scores.items()},
        "duels": lambda name, method, rivals: duels_of(scores[name], method, rivals),
        "hull": {name: read(f"{name}/price.csv").set_index("method") for name in SUITES},
    }


def solvers() -> dict[str, object]:
    par10 = read("aslib.csv").pivot_table("par10", "method", "dataset")
    par10.loc["published"] = read("aslib_published.csv").set_index("dataset")["par10"]
    single_best, oracle = par10.loc["single_best"], par10.loc["oracle"]
    return {
        "par10": par10,
        "gap_closed": ((single_best - par10) / (single_best - oracle)).mean(axis=1),
        "par10_gain": 100 * (1 - par10 / single_best).mean(axis=1),
    }


def logs() -> dict[str, object]:
    routers = read("logs/routers.csv")
    return {
        "logs": routers.pivot_table("figure", ["setting", "log"], "method"),
        "money": routers.query("setting == 'default'").pivot_table("price", "log", "method"),
    }


def speed() -> dict[str, object]:
    commands = read("whole_run.csv")
    fits = read("automl.csv").set_index(["contestant", "rows", "dataset"])
    rivals = ("autogluon", "autogluon_same_time")
    return {
        "commands": commands.pivot_table("seconds", ["command", "case"], "release"),
        "estimates": commands.groupby("case")["estimate"].max(),
        "since_earlier": {suite: since_earlier(suite) for suite in SUITES},
        "automl": pd.concat({name: fits.loc["ours"] / fits.loc[name] for name in rivals}),
    }


def since_earlier(suite: str) -> pd.DataFrame:
    """Return each table's errors and time to answer, divided by those of the last release."""

    def totals(results: pd.DataFrame) -> pd.DataFrame:
        results = results.assign(total=results["cost"] * results["n_test"])
        sums = results.pivot_table(["total", "serve_seconds"], "dataset", "method", "sum")
        errors = sums["total"][["single_best", "stacking"]]
        return errors.assign(seconds=sums["serve_seconds", "stacking"])

    now = read(f"{suite}/absolute/results.csv").query("seed == 0")
    then = read("earlier.csv")
    return totals(now) / totals(then[then["suite"] == suite])


def pages() -> Iterator[tuple[Path, str]]:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader([HERE / "pages", RESULTS]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {f.__name__: f for f in (fixed, p_equals, probability, signed)}
    templates.globals |= tables() | solvers() | logs() | speed()
    templates.globals |= {"read": read, "interval": with_interval}
    yield HERE.parent / "docs/results.md", templates.get_template("results.jinja").render()
    readme, headline = HERE.parent / "README.md", templates.get_template("headline.jinja").render()
    yield readme, HEADLINE.sub(lambda _: headline, readme.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text, encoding="utf-8")
