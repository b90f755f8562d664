"""A method gets all that it reads, and a run computes it again when any of that changes."""

import pytest
from support.problems import QUICK_TREE, curved_table

from sas_openml import Experiment, SelectorRegressor, run
from sas_openml.selectors import get_selector


# The targets' range bounds no squared error, so `sas` does without it. The other two learn from
# the errors' signs, if the costs follow from the errors under the loss that they are told.
@pytest.mark.parametrize(
    ("name", "expected"),
    [("sas", []), ("sas_plus", ["target", "predictions"]), ("sas_fast", ["target", "predictions"])],
)
def test_a_siamese_selector_reads_what_suits_squared_error(name, expected):
    table = curved_table(60)
    selector = get_selector(name, steps=5)
    model = SelectorRegressor(selector, ["lasso", QUICK_TREE], loss="squared", random_state=0)
    model.fit(table.drop(columns="y"), table["y"])
    assert list(model.selector_.inputs_used_) == expected


def test_a_priced_selector_of_asf_follows_changed_prices(tmp_path):
    pytest.importorskip("asf")
    curved_table(60).to_csv(tmp_path / "curved.csv", index=False)

    def chosen_under(lasso_price, tree_price):
        experiment = Experiment(
            tables=[{"path": tmp_path / "curved.csv", "target": "y"}],
            portfolio=[{"name": "lasso", "price": lasso_price}, QUICK_TREE | {"price": tree_price}],
            selectors=[{"name": "asf:SUNNY", "label": "asf", "params": {"price_weight": 1000}}],
            folds=1,
            control=None,
            report=False,
            jobs=1,
            out=tmp_path / "run",
        )
        choices = run(experiment, progress=False).choices("curved")
        return set(choices.query("method == 'asf'")["choice"])

    assert chosen_under(lasso_price=1, tree_price=2) == {"lasso"}
    assert chosen_under(lasso_price=2, tree_price=1) == {"tree"}
