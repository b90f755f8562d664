"""How rows are held out, encoded, stored and counted. No result shows one of these on its own."""

from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold
from support.logs import log_of, prompts, write_scenario
from support.problems import curved_table, reviews
from support.running import command, run_quietly
from threadpoolctl import threadpool_limits

from sas_openml import Experiment, Router
from sas_openml._config.table_source import TableSource
from sas_openml._core.dataset import Dataset, Origin
from sas_openml._core.encoding import Encoding
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Splitter
from sas_openml._estimator.predicting import read_new_rows
from sas_openml._run import progress
from sas_openml._sources import load, sampling_of, whole_log
from sas_openml._sources.tables.columns import ColumnTypes
from sas_openml._store import Artefact, Store
from sas_openml._store.dataset_file import content_hash, dataset_from_parquet, dataset_to_parquet

labels = st.lists(st.integers(0, 12), min_size=8, max_size=60).filter(lambda v: len(set(v)) > 3)
ORIGINAL = Artefact({"status": "ok", "seconds": 1.5}, {"values": np.array([0.1, np.nan, -3.0])})


@given(labels, st.integers(0, 99))
def test_every_row_is_tested_once_and_no_group_is_split(groups, seed):
    groups = np.array(groups)
    splitter = Splitter(len(groups), groups=groups)
    folds = splitter.folds(3, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    for train, test in [*folds, splitter.cut(5, seed)]:
        assert len(train) + len(test) == len(groups)
        assert not set(groups[train]) & set(groups[test])


@given(labels)
def test_training_rows_come_strictly_before_test_rows(times):
    times = np.array(times)
    splitter = Splitter(len(times), times=times)
    for train, test in [*splitter.folds(3, 0), splitter.cut(5, 0)]:
        assert times[train].max() < times[test].min()


def test_plain_folds_are_those_of_scikit_learn():
    for n_rows, count, seed in [(5, 5, 0), (23, 4, 1), (100, 7, 2**32 - 1)]:
        expected = KFold(count, shuffle=True, random_state=seed).split(np.arange(n_rows))
        np.testing.assert_equal(Splitter(n_rows).folds(count, seed), list(expected))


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


def test_each_fold_is_encoded_once_and_the_folder_keeps_no_second_copy(tmp_path, monkeypatch):
    encoded = []
    learn = Encoding.__init__

    def counting(self, train, encoder=None):
        encoded.append(len(train))
        learn(self, train, encoder)

    monkeypatch.setattr(Encoding, "__init__", counting)
    table = {"frame": curved_table(), "target": "y", "name": "curved"}
    results = run_quietly(tmp_path, tables=table, portfolio="lasso,sgd", selectors="knn")
    assert encoded == [len(one.train.X) for one in results.matrix("curved").scenarios()]
    assert not (tmp_path / "store/encoded").exists()


def test_a_router_notices_a_change_in_how_text_is_encoded(tmp_path, monkeypatch):
    log_of(prompts()).drop(columns="level").to_csv(tmp_path / "log.csv", index=False)
    assert command("fit", "--log", tmp_path / "log.csv", "--to", tmp_path / "model") == 0
    monkeypatch.setattr("sas_openml._core.text_features._BITS", 23)
    poem = "Please help with the sonnet and rhyme and verse and autumn in case 51234"
    with pytest.warns(UserWarning, match="no longer answers its probe rows"):
        assert Router.load(tmp_path / "model").choose(poem) == "small"


def test_a_model_of_format_1_reads_a_workbooks_percent_as_it_did_in_training(tmp_path):
    shares = pd.DataFrame({"size": [5, 6, 7], "share": [0.1, 0.21, 0.32]})
    with pd.ExcelWriter(tmp_path / "shares.xlsx") as writer:
        shares.to_excel(writer, index=False)
        for cell in writer.book.active["B"][1:]:
            cell.number_format = "0%"
    stored = {"names": ["share"], "is_named": True, "kept": [{"name": "share"}], "date_parts": {}}
    source = TableSource(path=tmp_path / "shares.xlsx")
    ((typed, _),) = read_new_rows(source, ColumnTypes.from_json(stored))
    assert typed["share"].tolist() == [0.1, 0.21, 0.32]


@pytest.mark.parametrize(
    "source", [{"log": {"path": "split.csv", "categorical": "user"}}, {"aslib": "scenario"}]
)
def test_a_stored_log_has_every_field(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scenario()
    instances = prompts().assign(split=["train", "test"] * 120, user=["a", "b", "c"] * 80)
    log_of(instances).drop(index=[3, 50]).to_csv("split.csv", index=False)
    experiment = Experiment(**source)
    assert_is_stored_whole(whole_log(experiment, sampling_of(experiment)))


def test_a_stored_table_has_every_field():
    frame = reviews(200).assign(
        y=["low", "high"] * 100,
        target=np.arange(200.0) % 7,
        costs=["a", None, "b", "c"] * 50,
        site=np.arange(200) // 5,
    )
    table = {"frame": frame, "target": "y", "group": "site"}
    (dataset,) = load(Experiment(tables=table))
    assert dataset.classes == ("high", "low")
    assert_is_stored_whole(replace(dataset, splits=()))


def assert_is_stored_whole(dataset):
    again = dataset_from_parquet(dataset_to_parquet(dataset))
    assert content_hash(replace(again, name=dataset.name)) == content_hash(dataset)
    for field in fields(dataset):
        ours = getattr(dataset, field.name)
        theirs = getattr(again, field.name)
        if field.name == "name":
            assert theirs == "rows"
        elif field.name == "origin":
            assert theirs.column_types == ours.column_types
        elif field.name == "rows":
            np.testing.assert_equal(theirs.arrays(), ours.arrays())
        elif isinstance(ours, pd.DataFrame):
            pd.testing.assert_frame_equal(theirs, ours, check_categorical=False)
        elif isinstance(ours, pd.Series):
            pd.testing.assert_series_equal(theirs, ours, check_index=False)
        else:
            np.testing.assert_equal(theirs, ours)


def is_original(found):
    return found.meta == ORIGINAL.meta and (
        {name: array.tobytes() for name, array in found.arrays.items()}
        == {"values": ORIGINAL.arrays["values"].tobytes()}
    )


def test_no_flipped_byte_and_no_cut_gives_a_wrong_result(tmp_path):
    store = Store(tmp_path)
    store.put("abc", ORIGINAL)
    assert is_original(store.get("abc"))
    whole = store.path("abc").read_bytes()
    for position, byte in enumerate(whole):
        flipped = whole[:position] + bytes([byte ^ 4]) + whole[position + 1 :]
        for content in (flipped, whole[:position]):
            store.path("abc").write_bytes(content)
            found = store.find("abc")
            assert found is None or is_original(found)


def test_a_file_under_another_key_is_not_taken_for_it(tmp_path):
    store = Store(tmp_path)
    store.put("abc", ORIGINAL)
    store.path("abc").rename(store.path("abd"))
    assert store.find("abd") is None


def test_the_time_left_weighs_each_kind_and_size_and_waits_until_all_are_timed(
    tmp_path, monkeypatch
):
    clock = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: clock[0])
    tracker = progress.Tracker(tmp_path, None)
    tracker.expect("small", ["slow", "quick"], rows=2000)
    tracker.expect("large", ["quick"] * 3, rows=6000)

    def after(title, seconds):
        clock[0] += seconds
        tracker.count("small", title, None, seconds)
        tracker.publish()
        return tracker.progress.seconds_left

    assert after("slow", 100) is None
    assert after("quick", 1) == pytest.approx(3 * 2)


def test_another_version_of_the_encoders_library_gives_another_key(tmp_path, monkeypatch):
    """The keys of a table's learners rest on the table's own."""
    encoder = tmp_path / "encoder"
    encoder.mkdir()
    features = pd.DataFrame({"remark": ["one text", "another text"]})
    origin = Origin(kind="table", location="")
    rows = Rows.unencoded(np.arange(2), target=np.ones(2))
    dataset = Dataset("t", origin, features, rows, encoder=str(encoder))

    def key_under(version):
        monkeypatch.setattr("sas_openml._core.pretrained._library_versions", lambda: [version])
        return content_hash(dataset)

    assert key_under("5.0") == key_under("5.0")
    assert key_under("5.0") != key_under("5.1")
