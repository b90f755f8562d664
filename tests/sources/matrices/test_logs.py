import numpy as np
import pandas as pd
import pytest
from support.running import command, run_quietly

from sas_openml import InputError

N = 60


@pytest.fixture
def calls():
    """`large` is right on every prompt but each third, and `small` on the even ones."""
    rows = [
        {"prompt": f"Please tell me about item {n}", "size": n, "model": model, **outcome}
        for n in range(N)
        for model, outcome in {
            "small": {"score": int(n % 2 == 0), "price": 1.0},
            "large": {"score": int(n % 3 > 0), "price": 4.0},
        }.items()
    ]
    return pd.DataFrame(rows)


@pytest.fixture
def read(judged):
    def read(log, **settings):
        has_size = "size" in (log["frame"] if isinstance(log, dict) else _columns(log))
        results = judged(log=log, **{"folds": 2, "feature": ["size"] * has_size} | settings)
        return results.matrix(results.table["dataset"].iloc[0])

    return read


def _columns(log):
    return log if isinstance(log, pd.DataFrame) else pd.read_csv(log)


def scored(matrix):
    """Each algorithm's score on each tested `size`."""
    parts = [
        pd.DataFrame(-s.test.costs, s.test.X[:, s.feature_names.index("size")], s.algorithms)
        for s in matrix.scenarios()
    ]
    return pd.concat(parts).sort_index()


def plain_features(matrix):
    return {name for name in matrix.scenarios()[0].feature_names if "prompt" not in name}


def said(matrix, words):
    return any(words in note for note in matrix.origin.notes)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl.gz"])
def test_a_log_is_read_as_it_was_saved(tmp_path, judged, calls, suffix):
    calls = calls.assign(reply=range(2 * N), answer=calls["size"] % 4, best="large")
    calls = calls.assign(score=calls["score"] == 1).sample(frac=1, random_state=0)
    calls = calls.rename(columns={"model": "Model Name", "score": "isCorrect", "price": "Cost ($)"})
    path = tmp_path / f"calls.{suffix}"
    if suffix == "jsonl.gz":
        calls.to_json(path, orient="records", lines=True)
    else:
        getattr(calls, f"to_{suffix}")(path, index=False)
    results = judged(log=path, folds=2, feature="size")
    table = results.table.groupby("method")[["score", "cost", "price"]].mean()
    assert table.loc["large"].tolist() == pytest.approx([2 / 3, -2 / 3, 4])
    assert table.loc["oracle"].tolist() == pytest.approx([5 / 6, -5 / 6, 2])
    assert plain_features(results.matrix("calls")) == {"size"}


def test_the_command_line_joins_instances_and_takes_other_names(tmp_path, calls):
    log = calls.assign(key=calls["size"], ms=1 - calls["score"])[["key", "model", "ms"]]
    log.to_csv(tmp_path / "log.csv", index=False)
    known = pd.DataFrame({"key": range(N), "size": range(N), "split": ["train", "test"] * 30})
    known[::-1].to_parquet(tmp_path / "known.parquet")
    flags = ["--selectors", "single_best", "--jobs", 1, "--no-report", "--out", tmp_path / "run"]
    files = ["--log", tmp_path / "log.csv", "--instances", tmp_path / "known.parquet"]
    assert command("run", *files, "--columns", "instance=key,cost=ms", *flags) == 0
    assert command("run", tmp_path / "run/experiment.yaml", "--no-report") == 0
    scores = pd.read_csv(tmp_path / "run/results.csv").set_index("method")["score"]
    assert scores[["small", "large", "single_best"]].tolist() == pytest.approx([1, 1 / 3, 1])


def test_repeats_are_averaged_and_an_outage_may_be_skipped(read, calls):
    again = calls[:4].assign(score=0, error=[None, None, "429 Too Many Requests", None])
    calls.loc[[0, 2], "score"] = 1
    found = scored(read(pd.concat([calls, again]), failures="skip"))
    assert found["small"][:2].tolist() == [0.5, 1]
    assert found["large"][:2].tolist() == [0, 0.5]


def test_gaps_only_train_and_are_estimated_from_training_rows(read, calls):
    calls["score"] = calls["size"] + 10.0 * (calls["model"] == "large")
    calls["price"] *= 1 + calls["size"]
    matrix = read(calls.drop(index=range(1, 40, 2)))
    assert scored(matrix).index.tolist() == list(range(20, N))
    assert said(matrix, "20 of 60 instances") and said(matrix, "40 complete")
    for one in matrix.scenarios():
        size = one.train.X[:, one.feature_names.index("size")]
        assert one.algorithms == ("large", "small") and len(size) == 40
        assert one.train.observed.tolist() == [[n >= 20, True] for n in size]
        assert -one.train.costs[:, 0] == pytest.approx(size + 10, abs=0.01)
        assert one.train.prices[:, 0] == pytest.approx(4 * (1 + size), rel=0.01)


def test_no_test_row_changes_an_estimate(read, calls):
    calls = calls.drop(index=[1, 3]).assign(split=np.where(calls["size"][2:] < 25, "train", "test"))
    changed = calls.assign(score=calls["score"].mask(calls["split"] == "test", 7))
    one, other = (read(log).scenarios()[0].train for log in (calls, changed))
    assert one.costs.tolist() == other.costs.tolist()


@pytest.mark.parametrize(("n_complete", "tested"), [(26_000, [5200]), (1000, [500, 500])])
def test_a_large_log_gets_few_folds(read, n_complete, tested):
    log = pd.DataFrame({"instance": range(26_000), "size": np.arange(26_000) % 977 / 7})
    log = pd.concat([log.assign(model="a"), log[:n_complete].assign(model="b")])
    matrix = read(log.assign(cost=np.random.default_rng(0).random(len(log))), folds=None)
    assert [len(one.test.X) for one in matrix.scenarios()] == pytest.approx(tested, abs=20)


def test_an_algorithm_that_seldom_ran_can_be_left_out(read, calls):
    log = pd.concat([calls, calls[:6:2].assign(model="new")])
    with pytest.raises(InputError, match=r"only 3 of 60 .*'new' lacks most \(57\).*--portfolio"):
        read(log)
    assert len(scored(read(log, portfolio="small,large"))) == N


def test_a_prompt_stays_on_one_side(read, calls):
    twice = pd.concat([calls, calls.assign(size=calls["size"] + N)])
    for one in read(twice.assign(id=twice["size"])).scenarios():
        train, test = ({int(n) % N for n in side.row_ids} for side in (one.train, one.test))
        assert not train & test and len(train | test) == N
        assert len(set(one.train.groups)) == len(train)


def test_a_given_split_tests_neither_seen_prompts_nor_other_labels(read, calls):
    calls["split"] = np.select([calls["size"] < 20, calls["size"] < 55], ["train", "Test"], "ood")
    log = pd.concat([calls, calls[:6].assign(split="test")])
    matrix = read(log)
    assert scored(matrix).index.tolist() == list(range(20, 55))
    assert len(matrix.scenarios()[0].train.X) == 20
    assert said(matrix, "3 test rows were left out") and said(matrix, "5 instances were left out")
    assert scored(read(log, columns={"test": "ood"})).index.tolist() == list(range(55, N))


def test_an_instance_without_text_is_not_tested_after_training_on_it(read, calls):
    log = calls.assign(id=calls["size"], split=np.where(calls["size"] < 20, "train", "test"))
    log = pd.concat([log, log[:6].assign(split="test")]).drop(columns="prompt")
    log.iloc[50, log.columns.get_loc("split")] = "TEST"
    assert scored(read(log)).index.tolist() == list(range(20, N))


def test_a_task_is_the_segment_and_may_number_its_own_instances(read, calls):
    log = calls.assign(task=calls["size"] // 30, id=calls["size"] % 30)
    matrix = read(log)
    assert plain_features(matrix) == {"size"} and len(scored(matrix)) == N
    test = matrix.scenarios()[0].test
    assert test.segments.tolist() == [int(row_id) // 60 for row_id in test.row_ids]
    assert plain_features(read({"frame": log, "categorical": "task"})) == {"size", "task"}


def test_a_segment_that_training_lacks_has_no_code(read, calls):
    log = calls.assign(
        split=np.where(calls["size"] < 30, "train", "test"), kind=calls["size"] // 40
    )
    (one,) = read(log, segment="Kind").scenarios()
    assert sorted(one.test.segments) == [-1] * 20 + [0] * 10


def test_calls_in_order_of_time_are_tested_on_the_future(read, calls):
    for one in read({"frame": calls.assign(at=range(2 * N)), "time": "at"}).scenarios():
        assert one.train.row_ids.max() < one.test.row_ids.min()


def test_the_cheaper_of_two_equals_comes_first(read, calls):
    (one, _) = read(calls.assign(score=calls["size"] % 2)).scenarios()
    assert one.algorithms == ("small", "large")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda d: d.rename(columns={"price": "cost"}), "--columns score=score,price=cost"),
        (lambda d: d.rename(columns={"price": "cost", "score": "rating"}), "score=rating,price"),
        (lambda d: d.rename(columns={"score": "result"}), "--columns score=NAME if higher"),
        (lambda d: d.rename(columns={"model": "who"}), "--columns algorithm=NAME"),
        (lambda d: d.drop(columns="prompt"), "--columns instance=NAME"),
        (lambda d: d.assign(id=d["size"] // 2), "several values of 'prompt'"),
        (lambda d: d.assign(solver="x"), "'model' and 'solver'.*--columns algorithm"),
        (lambda d: d.assign(error=1 - d["score"]), "--columns error=error"),
        (lambda d: d.assign(model=d["model"].mask(d.index == 4)), "row 5 has no algorithm"),
        (lambda d: d.assign(prompt=d["prompt"].mask(d.index == 2)), "row 3 has no instance"),
        (lambda d: d.assign(price=-1), "negative price"),
        (lambda d: d[::2], "its algorithms are .'small'"),
        (lambda d: d[:0], "no choice to make"),
    ],
)
def test_what_is_unclear_is_refused(read, calls, change, words):
    with pytest.raises(InputError, match=words):
        read(change(calls))


@pytest.mark.parametrize(("ids", "words"), [(range(1, N), "lacks 1,"), ([0, *range(N)], "twice")])
def test_instances_must_match_the_log(read, calls, ids, words):
    with pytest.raises(InputError, match=words):
        read(calls.assign(instance=calls["size"]), instances=pd.DataFrame({"instance": ids}))


def test_a_very_long_prompt_is_read(tmp_path, read, calls):
    calls.loc[:1, "prompt"] = 'Sum up "this":\n' * 20_000
    calls.to_csv(tmp_path / "calls.csv", index=False)
    assert len(scored(read(tmp_path / "calls.csv"))) == N


def test_the_example_loses_no_prompt_and_is_routed_by_default(tmp_path):
    table = run_quietly(tmp_path, log="demo:made_up_log").table.groupby("method")
    assert set(table["n_test"].sum()) == {440}
    scores = table["score"].mean()
    assert scores[["kernel_ridge", "best_per_segment"]].min() > scores["single_best"] + 0.05


@pytest.mark.parametrize(
    ("name", "single_best", "oracle"), [("m3", 12.76, 8.17), ("routellm", 0.8103, 0.8648)]
)
def test_real_logs_give_their_known_values(shared, judged, name, single_best, oracle):
    folder = shared / "data/logs" / name
    known = pd.read_parquet(folder / "instances.parquet").drop(columns="text", errors="ignore")
    known["noise"] = np.random.default_rng(0).random(len(known))
    table = judged(log=folder / "log.parquet", instances=known, folds=2).table
    scores = table.groupby("method")["score"].mean()
    assert scores[["single_best", "oracle"]].tolist() == pytest.approx([single_best, oracle], 5e-4)
