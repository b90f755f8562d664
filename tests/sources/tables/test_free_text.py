"""Free text is a feature: of a table, a log and a model's new rows."""

import numpy as np
import pandas as pd
import pytest
from support.reading import read_one
from support.running import command, run_quietly
from threadpoolctl import threadpool_limits

from sas_openml import InputError, SelectorRegressor
from sas_openml._core import pretrained
from sas_openml._core.encoding import Encoding
from sas_openml._core.text_features import PROBE_TEXTS

LINEAR = "sklearn.linear_model.Ridge"
WORDS = "room view staff price bed street lunch night train park".split()  # noqa: SIM905


def reviews(n_rows=160, seed=0):
    random = np.random.default_rng(seed)
    is_good = random.random(n_rows) < 0.5
    texts = [
        " ".join(random.permutation([*random.choice(WORDS, 7), "lovely" if good else "grubby"]))
        for good in is_good
    ]
    return pd.DataFrame(
        {
            "x": random.random(n_rows),
            "review": texts,
            "y": 10.5 * is_good + random.random(n_rows) / 10,
        }
    )


def error(tmp_path, frame, **settings):
    table = {"frame": frame, "target": "y"}
    found = run_quietly(tmp_path, tables=table, portfolio=LINEAR, selectors="random", **settings)
    results = pd.read_parquet(found.directory / "results.parquet")
    return results.query("method == 'single_best'")[["cost", "serve_seconds"]].mean()


def test_sentences_are_found_and_names_only_on_request(tmp_path):
    frame = reviews()
    assert error(tmp_path / "found", frame)["cost"] < 2.5  # guessing is wrong by 5.25
    frame["review"] = frame["review"].str.replace(" ", "-")
    assert error(tmp_path / "codes", frame)["cost"] > 4.5
    assert error(tmp_path / "asked", frame, text="Review")["cost"] < 2.5


@pytest.mark.parametrize("share", [0.3, 0.8])
def test_sentences_beside_a_frequent_placeholder_are_free_text(share):
    frame = reviews()
    frame.loc[: int(160 * share), "review"] = "No description given"
    assert read_one(tables={"frame": frame, "target": "y"}).features["review"].dtype == "str"


def test_sentences_that_each_recur_often_are_labels():
    frame = reviews().assign(review=reviews(32)["review"].tolist() * 5)
    assert read_one(tables={"frame": frame, "target": "y"}).features["review"].dtype == "category"


def test_a_row_is_encoded_alike_alone_and_at_any_number_of_threads():
    train, new = reviews(600)[["review"]], reviews(8, seed=1)[["review"]]
    new.loc[:2, "review"] = [None, "你好 \U0001f600", "word " * 10_000]
    with threadpool_limits(1):
        together = Encoding(train)(new)
    with threadpool_limits(2):
        encoding = Encoding(train)
        np.testing.assert_array_equal(
            np.vstack([encoding(new[n : n + 1]) for n in range(8)]), together
        )
    assert np.isnan(together[0]).all() and np.isfinite(together[1:]).all()
    assert encoding(new[:0]).shape == (0, len(encoding.names))


def test_a_model_reads_one_new_text_as_it_reads_many(tmp_path):
    train, new = reviews(), reviews(40, seed=1)
    new["review"] = " " + new["review"].str.replace("room", "\uff52oom") + "\n"
    model = SelectorRegressor(portfolio=LINEAR, selector="single_best", inner_folds=2)
    many = model.fit(train[["x", "review"]], train["y"]).predict(new[["x", "review"]])
    assert np.abs(many - new["y"]).mean() < 2.5
    assert model.predict(new[["x", "review"]][:1]) == pytest.approx(many[:1], abs=1e-9)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    library = pytest.importorskip("sentence_transformers")
    folder = tmp_path_factory.mktemp("encoder")
    words = pytest.importorskip("sentence_transformers.sentence_transformer.modules").BoW(
        [*WORDS, "lovely", "grubby"]
    )
    library.SentenceTransformer(modules=[words]).save(str(folder), create_model_card=False)
    return folder


def test_an_encoder_is_asked_once_for_a_text_and_charged_every_time(tmp_path, encoder, monkeypatch):
    asked, compute = [], pretrained._computed

    def slowly(texts, *model):
        asked.extend(texts)
        return compute(texts, *model)[0], 100.0 * len(texts)

    monkeypatch.setattr(pretrained, "_computed", slowly)
    for name in ("first", "second"):
        found = error(tmp_path / name, reviews(), encoder=encoder)
        assert found["cost"] < 2.5
        assert found["serve_seconds"] == pytest.approx(100 * 80, rel=0.01)
    assert sorted(asked) == sorted([*reviews()["review"], *PROBE_TEXTS])


def test_a_saved_model_uses_its_encoder(tmp_path, encoder):
    reviews().to_csv(train := tmp_path / "train.csv", index=False)
    (new := reviews(30, seed=1)).to_csv(tmp_path / "new.csv", index=False)
    flags = "--portfolio", LINEAR, "--method", "single_best", "--encoder", encoder
    assert command("fit", "--table", train, "--target", "y", *flags, "--to", tmp_path / "m") == 0
    assert command("predict", tmp_path / "m", tmp_path / "new.csv", "--to", tmp_path / "o.csv") == 0
    assert (pd.read_csv(tmp_path / "o.csv")["prediction"] - new["y"]).abs().mean() < 2.5


def test_an_encoder_without_text_is_refused(tmp_path):
    with pytest.raises(InputError, match="--text"):
        error(tmp_path, reviews().drop(columns="review"), encoder="any")
