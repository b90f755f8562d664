"""The table of what each method chose and predicted for each test row of a fold."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sas_openml._core.scenario import Scenario
from sas_openml._run.judge import Result

_NO_CHOICE = -1  # pandas' code for a missing category


def choices_table(scenario: Scenario, results: Sequence[Result]) -> pd.DataFrame:
    """Return a row for each test row of each result that did not fail."""
    labels = dict.fromkeys(result.answer.label for result in results)
    methods = pd.CategoricalDtype(list(labels))
    tables = [_table(scenario, result, methods) for result in results if result.costs is not None]
    return pd.concat(tables)


def _table(scenario: Scenario, result: Result, methods: pd.CategoricalDtype) -> pd.DataFrame:
    answer = result.answer
    assert answer.decision
    n_rows = len(scenario.test.X)
    choices = answer.decision.choices
    if choices is None:  # a combiner
        choices = np.full(n_rows, _NO_CHOICE)
    predicted = scenario.task.columns(result.predictions)
    columns = {
        "seed": answer.seed,
        "method": pd.Series(answer.label, range(n_rows), methods),
        "row_id": scenario.test.row_ids,
        "choice": pd.Categorical.from_codes(choices, scenario.algorithms),
        "cost": result.costs,
        "prediction": predicted["prediction"],
        "truth": scenario.task.labels(scenario.test.target),
    }
    return pd.DataFrame(columns | predicted)  # the probabilities of classes come last
