import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from support.learners import MEAN, fitted
from support.running import run_quietly

from sas_openml import Experiment, InputError, Loss

TARGET, PREDICTIONS = np.random.default_rng(0).normal(size=(2, 50))


def relative(target, predictions):
    return np.abs(predictions / target - 1)


WEIGHED = Loss("weighed", relative, "squared")


@pytest.mark.parametrize(
    ("name", "measure", "reference"),
    [
        ("absolute", "MAE", metrics.mean_absolute_error),
        (" Squared", "RMSE", metrics.root_mean_squared_error),
        (
            "pinball:0.9",
            "mean pinball loss at 0.9",
            lambda *a: metrics.mean_pinball_loss(*a, alpha=0.9),
        ),
        (relative, "mean relative", metrics.mean_absolute_percentage_error),
    ],
)
def test_scores_are_scikit_learns(tmp_path, name, measure, reference):
    frame = pd.DataFrame({"x": TARGET**2, "target": TARGET, "prediction_a": PREDICTIONS})
    frame["split"] = ["train", "test"] * 25
    results = run_quietly(tmp_path, predictions=frame, selectors="single_best", loss=name)
    found = results.table.set_index("method").loc["a"]
    assert found["measure"] == measure
    assert found["score"] == pytest.approx(reference(TARGET[1::2], PREDICTIONS[1::2]))


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("rmse", "Did you mean 'squared'"),
        ("pinball", "needs a quantile"),
        ("pinball:1", "needs a quantile"),
        ("pinball:0.0", "needs a quantile"),
        ("nowhere:loss", "cannot import the loss"),
        ("math:pi", "neither a Loss nor a function"),
        ("sklearn.metrics:mean_absolute_error", "one cost for each row"),
        (Experiment(loss=lambda target, _: target).model_dump()["loss"], "in no importable module"),
    ],
)
def test_a_bad_loss_is_named(name, said):
    with pytest.raises(InputError, match=said):
        fitted(MEAN, TARGET[:, None], TARGET, loss=name)


def test_a_loss_object_is_recorded_by_its_import_path():
    assert Experiment(loss=WEIGHED).model_dump()["loss"] == f"{__name__}:WEIGHED"


def test_a_users_loss_can_neither_change_the_predictions_nor_end_in_a_traceback():
    def relative(target, predictions):
        assert (target > 0).all(), "needs a positive target"
        predictions -= target
        return abs(predictions) / target

    loss = Loss("relative", relative)
    predictions = np.array([[3.0, 1.0]])
    assert loss.costs(np.array([2.0]), predictions).tolist() == [[0.5, 0.5]]
    assert predictions.tolist() == [[3, 1]]
    with pytest.raises(InputError, match="needs a positive target"):
        loss.costs(np.array([-2.0]), predictions)
