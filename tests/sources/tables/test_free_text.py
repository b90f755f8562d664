"""Free text is a feature: of a table, a log and a model's new rows."""

import time
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from support.problems import REVIEW_WORDS, reviews
from support.running import command, run_quietly

from sas_openml import InputError, SelectorRegressor

LINEAR = "sklearn.linear_model.Ridge"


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


@pytest.fixture
def fetched(tmp_path, capsys):
    """Return the lines in which `fetch` says what it understood."""

    def fetched(frame):
        frame.to_csv(tmp_path / "t.csv", index=False)
        assert command("fetch", "--table", tmp_path / "t.csv", "--target", "y") == 0
        return capsys.readouterr().out.splitlines()

    return fetched


@pytest.mark.parametrize("share", [0.3, 0.8])
def test_sentences_beside_a_frequent_placeholder_are_free_text(fetched, share):
    frame = reviews()
    frame.loc[: int(160 * share), "review"] = "No description given"
    assert "  free text (1): 'review'" in fetched(frame)


def test_sentences_that_each_recur_often_are_labels(fetched):
    frame = reviews().assign(review=reviews(32)["review"].tolist() * 5)
    assert "  text (1): 'review'" in fetched(frame)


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
        [*REVIEW_WORDS, "lovely", "grubby"]
    )
    library.SentenceTransformer(modules=[words]).save(str(folder), create_model_card=False)
    return folder


def test_an_encoder_is_asked_once_for_a_text_and_charged_every_time(tmp_path, encoder, monkeypatch):
    from sentence_transformers import SentenceTransformer

    asked = Counter()
    encode = SentenceTransformer.encode

    def counted(model, texts, **options):
        asked.update(texts)
        return encode(model, texts, **options)

    monkeypatch.setattr(SentenceTransformer, "encode", counted)
    for clock in ("process_time", "perf_counter"):  # by these, each text takes 100 seconds
        monkeypatch.setattr(time, clock, lambda: 100.0 * asked.total())
    for name in ("first", "second"):
        found = error(tmp_path / name, reviews(), encoder=encoder)
        assert found["cost"] < 2.5
        assert found["serve_seconds"] == pytest.approx(100 * 80, rel=0.01)
    assert set(asked.values()) == {1}
    assert set(reviews()["review"]) <= asked.keys()
    assert len(asked) == 160 + 2  # two texts of its own tell whether an encoder has changed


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
