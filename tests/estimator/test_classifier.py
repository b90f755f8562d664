import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator
from support.running import command

from sas_openml import InputError, SelectorClassifier, SelectorRegressor


def test_passes_scikit_learns_checks():
    portfolio = [{"name": "extra_trees", "params": {"trees": 5}}, "sklearn.naive_bayes.GaussianNB"]
    check_estimator(SelectorClassifier("ola", portfolio, inner_folds=2, random_state=0))


@pytest.mark.parametrize("method", ["ola", "stacking", "single_best_all_rows"])
def test_fit_and_predict_give_classes_and_probabilities(tmp_path, monkeypatch, method):
    monkeypatch.chdir(tmp_path)
    x = np.linspace(-1, 1, 80)
    pd.DataFrame({"x": x, "y": np.where(x > 0, "=up", "down")}).to_csv("t.csv", index=False)
    pd.DataFrame({"x": [-0.9, 0.9]}).to_csv("new.csv", index=False)
    flags = "--table t.csv --target y --loss brier --portfolio splines,neighbours --inner-folds 2"
    assert command("fit", *flags.split(), "--method", method, "--to", "m") == 0
    assert command("predict", "m", "new.csv", "--to", "out.csv", "--explain") == 0
    out = pd.read_csv("out.csv")
    assert out["prediction"].tolist() == ["down", "'=up"]
    assert out["probability_down"].tolist() == pytest.approx([1, 0], abs=0.1)
    with pytest.raises(InputError, match="holds a SelectorClassifier"):
        SelectorRegressor.load("m")


def test_a_saved_classifier_is_refitted_with_its_own_labels(tmp_path):
    X = np.linspace(-1, 1, 40)[:, None]
    y = np.repeat([7, 3], 20)
    model = SelectorClassifier("single_best", ["splines"], inner_folds=2, random_state=0).fit(X, y)
    model.save(tmp_path, X, y)
    (tmp_path / "fitted.pickle").unlink()
    with pytest.warns(UserWarning, match="Refitting"):
        again = SelectorClassifier.load(tmp_path)
    assert again.predict(X).tolist() == y.tolist()
    assert again.predict_proba(X) == pytest.approx(model.predict_proba(X))
