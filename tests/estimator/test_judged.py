"""`fit RUN` deploys the rows, the costs and the schedule that the run judged."""

import json
import shlex
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.logs import BEST, log_of, prompts, write_scenario
from support.running import command, run_quietly
from support.watching import features_and_scores

from sas_openml import Router
from sas_openml.selectors import RidgeSelector, Selector

NEW = prompts(60, seed=1)
RIGHT = NEW["task"].map(BEST).tolist()


def write_log():
    """Some calls were never made, and the prompts are in a table of their own."""
    instances = prompts()
    calls = log_of(instances)[["instance", "algorithm", "score", "price"]]
    calls.drop(index=range(0, 60, 4)).to_csv("log.csv", index=False)
    instances[["instance", "task", "text"]].to_csv("instances.csv", index=False)


def edit(path, column, change):
    table = pd.read_csv(path)
    table.assign(**{column: change(table[column])}).to_csv(path, index=False)


def forget_the_log(run):
    """Make it a folder of format 3, which kept no log."""
    manifest = json.loads(Path(run, "run.json").read_text())
    for dataset in manifest["datasets"].values():
        dataset["rows"] = None
    Path(run, "run.json").write_text(json.dumps(manifest | {"format": 3}))


def fit(run="run", method="ridge"):
    return command("fit", run, "--method", method, "--to", "model")


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    """The runs hold absolute paths, so each test gets the same folder back as it was."""
    place = tmp_path_factory.mktemp("judged")
    copy = tmp_path_factory.mktemp("copy")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(place)
        write_log()
        run_quietly("run", log="log.csv", instances="instances.csv", selectors="ridge")
        write_scenario()
        selectors = ["ridge", {"name": "ridge", "label": "alone", "presolve": False}]
        run_quietly("race", aslib="scenario", selectors=selectors, presolve=True)
    return place, shutil.copytree(place, copy / "all")


@pytest.fixture(autouse=True)
def here(judged, monkeypatch):
    place, copy = judged
    for path in place.iterdir():  # the folder itself stays, as a worker may stand in it
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    monkeypatch.chdir(shutil.copytree(copy, place, dirs_exist_ok=True))


def test_an_edited_or_lost_file_does_not_change_what_is_fitted():
    edit("log.csv", "score", lambda score: 1 - score)
    Path("instances.csv").unlink()
    assert fit() == 0
    assert Router.load("model").choose(NEW).tolist() == RIGHT


def test_a_run_on_a_dataframe_gives_a_router():
    frame = log_of(prompts()).drop(columns="level")
    found = run_quietly("framed", log={"frame": frame}, selectors="ridge").findings()
    ((_, line),) = found.deployment()
    assert command(*shlex.split(line)[1:]) == 0
    assert Router.load("model").choose(NEW).tolist() == RIGHT


def test_an_earlier_folder_gives_the_same_router_from_an_unchanged_file():
    def scores():
        return features_and_scores(Router.load("model"), RidgeSelector, NEW)[1]

    assert fit() == 0
    from_the_store = scores()
    forget_the_log("run")
    assert fit() == 0
    assert np.array_equal(scores(), from_the_store)


@pytest.mark.parametrize(
    ("path", "column", "change", "cause"),
    [
        ("log.csv", "score", lambda score: score.mask(score.index == 300, 0.5), "results differ"),
        ("log.csv", "price", lambda price: 2 * price, "prices"),
        ("log.csv", "algorithm", lambda name: name.replace("small", "tiny"), "other algorithms"),
        ("instances.csv", "text", lambda text: text.mask(text.index == 7, "Why?"), "prompts"),
        ("instances.csv", "task", lambda task: task.mask(task.index < 9, "sums"), "segments"),
    ],
)
def test_an_earlier_folder_refuses_a_changed_file(path, column, change, cause, capsys):
    forget_the_log("run")
    edit(path, column, change)
    assert fit() == 2
    message = capsys.readouterr().err
    assert cause in message and "Run the experiment again" in message
    assert not Path("model").exists()


def test_an_earlier_folder_leaves_out_rows_that_were_added_since(capsys):
    table = pd.DataFrame({"x": np.arange(80.0) % 9, "cost_a": np.arange(80) % 7, "cost_b": 4.5})
    table.to_csv("costs.csv", index=False)
    run_quietly("wide", costs="costs.csv", selectors="ridge")
    forget_the_log("wide")
    pd.concat([table, table.assign(cost_a=7.5)]).to_csv("costs.csv", index=False)
    assert fit("wide") == 0
    assert "fitted on 80 rows" in capsys.readouterr().out


def test_an_earlier_folder_checks_a_scenarios_feature_costs(capsys):
    forget_the_log("race")
    assert fit("race") == 0
    write_scenario(feature_seconds=5)
    assert fit("race") == 2
    assert "feature seconds" in capsys.readouterr().err


def test_the_prompts_stay_in_the_store():
    assert command("export", "run", "--format", "aslib") == 0
    assert command("report", "run", "--jobs", 1) == 0
    files = [path for path in Path("run").rglob("*") if path.is_file()]
    for path in (path for path in files if "store" not in path.parts):
        content = pd.read_parquet(path).to_csv().encode() if path.suffix == ".parquet" else b""
        assert b"Please help" not in content + path.read_bytes(), path
        assert not zipfile.is_zipfile(path)


def test_a_router_gives_the_schedule_that_it_was_judged_with(capsys):
    shutil.rmtree("scenario")
    assert fit("race") == 0
    assert "before any feature is computed: quick for" in capsys.readouterr().out
    ((algorithm, seconds),) = Router.load("model").schedule
    assert algorithm == "quick" and 1 <= seconds <= 100

    Path("new.csv").write_text("size\n0\n2\n")
    assert command("predict", "model", "new.csv", "--to", "out.csv") == 0
    written = pd.read_csv("out.csv").iloc[1].to_dict()
    schedule = {"schedule_1": "quick", "schedule_1_seconds": pytest.approx(seconds)}
    assert written == {"algorithm": "steady"} | schedule

    assert command("fit", "model", "--to", "again") == 0
    assert Router.load("again").schedule == Router.load("model").schedule


@pytest.mark.parametrize("method", ["alone", "single_best"])
def test_a_method_that_was_judged_without_a_schedule_has_none(method):
    assert fit("race", method) == 0
    assert Router.load("model").schedule == ()


def test_run_times_get_sas_plus_with_its_schedule(capsys):
    assert command("fit", "--aslib", "scenario", "--to", "model") == 0
    assert "model: sas_plus," in capsys.readouterr().out
    assert [algorithm for algorithm, _ in Router.load("model").schedule] == ["quick"]


def test_a_log_of_run_times_is_deployed_as_a_scenario_is():
    is_easy = np.random.default_rng(0).random(60) < 0.5
    instances = pd.DataFrame({"instance": range(60), "size": np.arange(60) % 3})
    quick = instances.assign(algorithm="quick", cost=np.where(is_easy, "1", "timeout"))
    steady = instances.assign(algorithm="steady", cost="200")
    pd.concat([quick, steady]).to_csv("times.csv", index=False)
    settings = {"cutoff": 1000, "penalty": 2, "presolve": True}
    run_quietly("timed", log="times.csv", selectors="ridge", **settings)
    Path("times.csv").unlink()
    assert fit("timed") == 0
    assert [algorithm for algorithm, _ in Router.load("model").schedule] == ["quick"]
    assert pd.read_parquet("model/rows.parquet").attrs["penalty"] == 2


class Grouped(Selector):
    def fit(self, X, costs, *, groups):
        Path("groups.json").write_text(json.dumps(groups.tolist()))
        return self

    def predict_scores(self, X):
        return np.zeros((len(X), 3))


def test_a_router_is_told_which_rows_share_a_prompt():
    once = prompts(60)
    twice = pd.concat([once, once.assign(instance=once["instance"] + 60)])
    log_of(twice).drop(columns="level").to_csv("twice.csv", index=False)
    flags = "--log", "twice.csv", "--method", f"{__name__}:Grouped"
    assert command("fit", *flags, "--to", "model") == 0
    assert 1 < len(set(json.loads(Path("groups.json").read_text()))) <= 60


def test_the_example_logs_advice_gives_a_router_for_prompts():
    selectors = "best_per_segment,knn"
    found = run_quietly("demo", log="demo:made_up_log", selectors=selectors).findings()
    _, line = found.deployment()[-1]
    assert command(*shlex.split(line)[1:]) == 0
    router = Router.load("model")
    texts = pd.read_parquet("model/rows.parquet")["feature_prompt"][::10]
    assert len({router.choose(text) for text in texts}) > 2


def test_advice_for_a_segment_names_what_to_use_without_one():
    instances = prompts(400)
    instances.loc[::3, "text"] = [f"Please help me with case {n}" for n in range(134)]
    frame = log_of(instances).drop(columns="level")
    selectors = "best_per_segment,ridge"
    found = run_quietly("vague", log={"frame": frame}, selectors=selectors).findings()
    assert found.verdict[0].startswith("Use best_per_segment")
    assert found.verdict[0].endswith(
        "row's 'task', and otherwise ridge, which needs only the prompt."
    )
    (with_segment, _), (_, command_without) = found.deployment()
    assert "needs each new row's 'task'" in with_segment and "--method ridge" in command_without
