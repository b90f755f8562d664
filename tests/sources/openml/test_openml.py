import logging
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from math import inf

import numpy as np
import openml
import pandas as pd
import pytest
from support.openml_server import (
    OpenMLServer,
    Refusal,
    closed_address,
    openml_setting,
    regression_frame,
    to_arff,
)
from support.reading import read_all, read_one

from sas_openml import InputError


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch, no_pauses):
    monkeypatch.setenv("SAS_OPENML_CACHE", str(tmp_path))
    return tmp_path


@pytest.fixture
def server():
    with OpenMLServer() as server:
        server.add_task(1)
        yield server


def fetch(server, task=1, **settings):
    return read_one(tasks=task, server=server.url, **settings)


def official_tests(dataset):
    return {(s.repeat, s.fold): dataset.rows.row_ids[s.test].tolist() for s in dataset.splits}


def test_a_task_keeps_its_values_repeats_and_folds(server):
    server.add_task(2, repeats=2)
    dataset, frame = fetch(server, 2), regression_frame(seed=2)
    assert dataset.name == "data2"
    np.testing.assert_array_equal(dataset.target, frame["y"])
    pd.testing.assert_frame_equal(
        dataset.features, frame[["a", "b", "kind"]].astype({"kind": "category"})
    )
    assert official_tests(dataset) == server.test_rows[2]
    assert all(sorted([*s.train, *s.test]) == list(range(120)) for s in dataset.splits)
    origin = dataset.origin
    assert (origin.task_id, origin.dataset_id, origin.server) == (2, 1002, server.url)
    assert origin.all_folds and origin.all_rows


def test_a_task_is_not_asked_what_a_table_would_be(server):
    rows = np.arange(120)
    frame = pd.DataFrame({"patient_id": rows // 10, "customer": 1000 + rows, "age": 20 + rows % 50})
    frame.loc[:3, "age"] = -999
    frame["y"] = np.sort(np.random.default_rng(0).normal(size=120))
    with pytest.raises(InputError, match="--missing"):
        read_one(tables={"frame": frame, "target": "y"})
    server.add_task(2, frame)
    dataset = fetch(server, 2)
    assert dataset.features.to_dict("list") == frame.drop(columns="y").to_dict("list")
    assert official_tests(dataset) == server.test_rows[2]


def test_fewer_folds_and_rows_stay_within_the_official_folds(server):
    dataset = fetch(server, folds=2, max_rows=50)
    assert len(dataset.target) == 50
    assert official_tests(dataset) == {
        (0, fold): [row for row in server.test_rows[1][0, fold] if row in dataset.rows.row_ids]
        for fold in (0, 1)
    }
    assert not dataset.origin.all_folds and not dataset.origin.all_rows
    assert fetch(server, folds=99).origin.all_folds
    with pytest.raises(InputError, match="too few rows for the folds"):
        fetch(server, max_rows=2)


def test_types_that_the_client_gets_wrong(server):
    header = """@relation r
        @attribute id numeric
        @attribute leak numeric
        @attribute small integer
        @attribute empty numeric
        @attribute town {Köln,Bonn}
        @attribute day date "yyyy-MM-dd"
        @attribute y integer
        @data
        """
    rows = [
        f"{i},{i},{i % 3},?,{'Köln' if i % 2 else '?'},1970-01-0{i + 1},{i or '?'}"
        for i in range(9)
    ]
    ignored = {"row_id_attribute": "id", "ignore_attribute": "leak"}
    server.add_task(2, header + "\n".join(rows), rows=9, **ignored)
    dataset = fetch(server, 2)
    assert list(dataset.features)[:3] == ["small", "town", "day (days since 1970)"]
    assert dataset.target[0] - dataset.target[3] == -3
    assert (
        dataset.rows.row_ids.tolist()
        == dataset.features["day (days since 1970)"].tolist()
        == [*range(1, 9)]
    )
    assert dataset.features["town"].cat.categories.tolist() == ["Köln"]


def test_sparse_data_keeps_its_nominals_and_its_last_empty_rows(server):
    header = "@relation r\n@attribute k {a,b}\n@attribute y numeric\n@data\n"
    server.add_task(2, header + "{0 b,1 0.1}\n{1 2}\n{0 b}\n{}\n", rows=4, folds=2)
    dataset = fetch(server, 2)
    assert dataset.features["k"].tolist() == ["b", "a", "b", "a"]
    assert dataset.target.tolist() == [0.1, 2, 0, 0]


def test_each_task_of_a_suite_has_its_own_kind(server):
    frame = pd.DataFrame({"x": np.arange(40.0) ** 2, "y": pd.Categorical(["NA", "01"] * 20)})
    server.add_task(2, frame, classification=True)
    server.add_suite(7, [1, 2])
    found = read_all(suites=7, server=server.url)
    assert [dataset.classes for dataset in found] == [(), ("01", "NA")]


def test_a_suite_goes_on_past_unusable_tasks_and_then_needs_no_network(server):
    server.add_task(2, classification=True)
    server.add_task(3, name="data1")
    server.add_suite(7, [1, 2, 3])
    settings = {"tasks": 1, "suites": 7, "server": server.url, "loss": "absolute"}
    first = read_all(**settings)
    assert [source.name for source in first] == ["data1", "data2", "data1-3"]
    assert "Supervised Classification" in first[1].reason
    server.requests.clear()
    assert [source.name for source in read_all(**settings)] == ["data1", "data2", "data1-3"]
    assert server.requests == []


@pytest.mark.parametrize(("effect", "seconds"), [("hang", "0.05"), ("trickle", "0.005")])
def test_a_server_that_never_finishes_meets_a_deadline(server, monkeypatch, effect, seconds):
    monkeypatch.setenv("SAS_OPENML_TIMEOUT", seconds)
    server.fail("GET task", effect, inf)
    with pytest.raises(InputError, match=r"did not answer in time|connection broke"):
        fetch(server)


@pytest.mark.parametrize("effect", [429, 503, 504, Refusal(107, "Database busy")], ids=str)
def test_a_busy_server_is_waited_for(server, waited, caplog, effect):
    server.fail("GET task", effect, times=8)
    assert len(fetch(server).target) == 120
    assert sum(waited) == 120
    assert "Trying again in 30 seconds" in caplog.text


def test_a_suite_waits_once_for_a_server_that_stays_busy(server, waited):
    server.add_suite(7, [1, 2, 3])
    server.fail("GET task", 503, inf)
    reasons = [task.reason for task in read_all(suites=7, server=server.url)]
    assert ["HTTP 503" in reason for reason in reasons] == [True] * 3
    assert 120 < sum(waited) <= 120 + 5 * 2  # after the long wait, each request gets a short one


def test_an_absent_server_is_not_waited_for(waited):
    with pytest.raises(InputError, match="cannot reach"):
        read_all(tasks=1, server=closed_address())
    assert sum(waited) == 2


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        (">task<", ">run<", "suite 7: it is a study of runs"),
        ("<oml:tasks><oml:task_id>1</oml:task_id></oml:tasks>", "", "suite 7: it has no tasks"),
    ],
)
def test_a_study_that_is_no_suite_is_refused(server, before, after, message):
    server.add_suite(7, [1])
    server.pages["study/7"] = server.pages["study/7"].replace(before, after)
    with pytest.raises(InputError, match=message):
        read_all(suites=7, server=server.url)


def test_a_task_of_another_type_is_refused_and_not_asked_for_again(server):
    page = server.pages["task/1"].replace("type_id>2<", "type_id>5<")
    server.pages["task/1"] = page.replace("Supervised Regression", "Clustering")
    for _ in range(2):
        with pytest.raises(InputError, match=r"neither a regression nor a class.* \(Clustering\)"):
            fetch(server)
    assert sum("task/1" in request for request in server.requests) == 1


def test_a_refusal_that_was_cached_before_classes_could_be_run_is_dropped(server, cache):
    fetch(server)
    (path,) = cache.glob("*/task-1.zip")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("description.json", '{"name": "task-1", "refusal": "it has classes."}')
        archive.writestr("data.parquet", pd.DataFrame().to_parquet())
        archive.writestr("splits.parquet", pd.DataFrame().to_parquet())
    assert len(fetch(server).target) == 120


def test_a_private_dataset_is_said_to_be_refused(server):
    server.fail("GET data", Refusal(112, "No access granted"))
    with pytest.raises(InputError, match=r"task 1: .* refused access"):
        fetch(server)


def test_an_arff_file_that_is_not_utf_8_gives_way_to_parquet(server):
    frame = regression_frame().replace("red", "grün").assign(y=np.arange(120, dtype="uint8"))
    latin = to_arff(frame).encode("latin-1")
    server.pages["data.pq"] = frame.astype({"kind": "category"}).to_parquet()
    server.add_task(2, latin, rows=120, parquet_url=f"{server.host}/data.pq")
    dataset = fetch(server, 2)
    assert dataset.features["kind"].tolist() == frame["kind"].tolist()
    assert dataset.target[1] - dataset.target[4] == -3
    server.add_task(3, latin, rows=120)
    with pytest.raises(InputError, match="not UTF-8, and it has no Parquet file"):
        fetch(server, 3)


def without_last_lines(count):
    return lambda text: "".join(text.splitlines(keepends=True)[:-count])


@pytest.mark.parametrize(
    ("route", "effect", "message"),
    [
        ("GET task", "html", "unusable reply"),
        ("GET task", lambda text: text[:200], "unusable reply"),
        ("GET data", Refusal(107, "Database busy"), "Database busy"),
        ("GET download", "lose", "connection broke"),
        ("GET download", without_last_lines(3), "Checksum"),
        ("GET splits", without_last_lines(1), "has 119 rows, and the data has 120"),
        ("GET splits", without_last_lines(120), "have 2 folds, and the task declares 3"),
        ("GET splits", lambda text: text[:-4], "splits are damaged"),
        ("GET splits", lambda text: text + "TEST,120,0,0\n", "name row 120"),
        ("GET splits", lambda text: text + "TEST,5,0,0\n", "lists a row twice"),
    ],
)
def test_a_broken_download_is_tried_again_and_never_kept(server, route, effect, message):
    server.fail(route, effect, times=5)
    with pytest.raises(InputError, match=message):
        fetch(server)
    assert official_tests(fetch(server)) == server.test_rows[1]


@pytest.mark.parametrize("damage", [lambda b: b[:-40], lambda b: b[:900] + b"??" + b[902:]])
def test_a_damaged_cache_is_fetched_again(server, cache, damage):
    before = fetch(server)
    (path,) = cache.glob("*/task-1.zip")
    path.write_bytes(damage(path.read_bytes()))
    server.requests.clear()
    pd.testing.assert_frame_equal(fetch(server).features, before.features)
    assert len(server.requests) == 4


def test_commands_that_share_a_cache_download_once(server):
    with ThreadPoolExecutor(4) as pool:
        sizes = list(pool.map(lambda _: len(fetch(server).target), range(4)))
    assert sizes == [120] * 4
    assert len(server.requests) == 4


def test_each_server_has_its_own_cache(server):
    with OpenMLServer() as other:
        other.add_task(1, name="other")
        assert [fetch(server).name, fetch(other).name] == ["data1", "other"]


def test_reading_sends_no_key_and_changes_no_setting_of_the_process(server):
    with openml_setting("apikey", "secret"):
        before = openml.config.get_config_as_dict(), list(logging.root.handlers)
        fetch(server)
        with pytest.raises(InputError):
            fetch(server, 9)
        assert (openml.config.get_config_as_dict(), logging.root.handlers) == before
    assert "secret" not in str(server.requests)


def test_server_addresses(server):
    def recorded(address):
        return read_one(tasks=1, server=address).origin.server

    port = server.host.rpartition(":")[2]
    assert recorded(f"http://LocalHost:{port}/") == f"http://localhost:{port}/api/v1/xml"
    assert recorded(f"{server.host}/api/v1/xml/") == f"{server.host}/api/v1/xml"
    for address in (
        f"127.0.0.1:{port}",
        f"ftp://127.0.0.1:{port}",
        f"{server.host}x",
        f"{server.host}/?api_key=secret",
    ):
        with pytest.raises(InputError, match="must be an address") as caught:
            recorded(address)
        assert "secret" not in str(caught.value)


@pytest.fixture
def recorded(shared, server):
    """Read a recorded reply, with every address in it turned to the loopback server."""

    def read(name, route=""):
        text = (shared / "openml" / "replies" / name).read_bytes().decode()
        return re.sub(r"(_url>|:url>)http[^<]*", rf"\1{server.host}/{route}", text)

    return read


def test_a_recorded_regression_task(server, recorded):
    server.pages["task/733"] = recorded("tasks/733/task.xml", "splits/733")
    server.pages["data/123"] = recorded("datasets/123/description.xml", "download/123")
    server.pages["download/123"] = recorded("datasets/123/dataset.arff")
    server.add_splits(733, 2178, 10)
    # The data is another collection's copy, which the recorded checksum gives away.
    with pytest.raises(InputError, match="Checksum"):
        fetch(server, 733)
    server.pages["data/123"] = re.sub("<oml:md5.*checksum>", "", server.pages["data/123"])
    dataset = fetch(server, 733)
    assert (dataset.name, dataset.origin.target, len(dataset.splits)) == ("quake", "richter", 10)
    assert dataset.features.shape == (2178, 3)


def test_a_recorded_error_is_passed_on(server, recorded):
    reply = recorded("errors/task_delete_not_exist.xml")
    server.fail("GET task/9", lambda _: reply)
    with pytest.raises(InputError, match=r"task 9: .*Task does not exist \(code 452\)"):
        fetch(server, 9)


@pytest.mark.parametrize(
    ("task", "data", "target", "rows", "folds"),
    [(1, 2, "thick", 898, 10), (119, 20, "age", 768, 1), (119, 20, "class", 768, 1)],
)
def test_recorded_splits_and_data_pass_the_checks(
    server, recorded, task, data, target, rows, folds
):
    description = recorded(f"tasks/{task}/task.xml", "recorded-splits")
    for element, value in {
        "task_type_id": 1 if target == "class" else 2,
        "target_feature": target,
        "data_set_id": data,
    }.items():
        description = re.sub(f"(?<=<oml:{element}>)[^<]*", str(value), description)
    server.pages[f"task/{task}"] = description
    server.pages["recorded-splits"] = recorded(f"tasks/{task}/datasplits.arff")
    about = recorded(f"datasets/{data}/description.xml", "recorded-data")
    server.pages[f"data/{data}"] = re.sub("<oml:md5.*checksum>", "", about)
    server.pages["recorded-data"] = recorded(f"datasets/{data}/dataset.arff")
    dataset = fetch(server, task)
    assert (len(dataset.target), len(dataset.splits)) == (rows, folds)
    assert dataset.classes == ("tested_negative", "tested_positive") * (target == "class")
