import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import running
from support.logs import BEST, PRICES, log_of, prompts
from support.watching import features_and_scores

from sas_openml import InputError, Router, SelectorRegressor
from sas_openml.selectors import KernelRidgeSelector

NEW = prompts(90, seed=1)
POEM = "Please help with the sonnet and rhyme and verse and autumn in case 51234"
SUM = "Please help with the integral and prime and fraction and equation in case 68012"
OFFLINE = """
import os, sys
os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_OFFLINE_MODE="true")
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("network")
        raise OSError("no network")
sys.addaudithook(refuse)
"""


def command(line, status=0):
    assert running.command(*line.split()) == status


def printed_by(script):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def scores_of(model):
    return features_and_scores(Router.load(model), KernelRidgeSelector, NEW)[1]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        place = tmp_path_factory.mktemp("fitted")
        patch.chdir(place)
        log_of(prompts()).drop(columns="level").to_csv("log.csv", index=False)
        command("fit --log log.csv --to model")
    return place


@pytest.fixture(autouse=True)
def here(fitted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(fitted, tmp_path / "here"))


def test_one_name_for_a_row_and_one_a_row_for_a_frame_or_a_file():
    router = Router.load("model")
    right = NEW["task"].map(BEST).tolist()
    assert router.choose(NEW).tolist() == right
    assert [router.choose(row) for row in NEW.to_dict("records")] == right
    assert router.choose(POEM) == "small" and type(router.choose(POEM)) is str
    assert router.choose(NEW.iloc[:0]).shape == (0,)
    NEW.to_csv("new.csv", index=False)
    command("predict model new.csv --to out.csv --keep instance")
    assert pd.read_csv("out.csv").to_dict("list") == {"instance": [*range(90)], "algorithm": right}


def test_a_row_without_its_column_is_refused_by_name():
    with pytest.raises(InputError, match="'text'"):
        Router.load("model").choose({"question": "Why?"})
    with pytest.raises(InputError, match="mapping or a DataFrame"):
        Router.load("model").choose(["a", "b"])
    with pytest.raises(InputError, match=r"Router\.load"):
        SelectorRegressor.load("model")


def test_a_fresh_process_answers_without_torch():
    start = "import sys; from sas_openml import Router; router = Router.load('model')"
    assert printed_by(f"{start}; print(router.choose({POEM!r}), 'torch' in sys.modules)") == [
        "small False"
    ]


@pytest.mark.skipif(not find_spec("litellm"), reason="needs litellm")
def test_litellm_routes_only_auto_and_falls_back_on_another_model():
    example = Path(__file__).with_name("litellm_example.py").read_text()
    parts = [{"type": "text", "text": SUM}, {"type": "image_url", "image_url": {"url": "data:,"}}]
    more = f"""
import asyncio
def ask(model, content):
    messages = [{{"role": "user", "content": content}}]
    reply = asyncio.run(llm.acompletion(group_for(model, messages), messages))
    print(reply.choices[0].message.content)
ask("auto", {POEM!r})
ask("auto", {parts!r})
ask("private", {POEM!r})
failing = deployments[router.algorithms.index("small")]
failing["litellm_params"]["mock_response"] = "litellm.InternalServerError"
llm = litellm.Router(model_list=deployments, fallbacks=fallbacks, num_retries=0)
ask("auto", {POEM!r})
"""
    first = Router.load("model").choose("Write a sonnet with a rhyme.")
    names = first, "small", "large", "private", "large"
    lines = [
        line for line in printed_by(OFFLINE + example + more) if line.startswith(("Hel", "net"))
    ]
    assert lines == [f"Hello from {name}" for name in names]


def test_a_damaged_router_is_refitted_from_its_rows_with_their_gaps():
    pd.read_csv("log.csv").sample(frac=0.8, random_state=0).to_csv("gaps.csv", index=False)
    command("fit --log gaps.csv --to gaps")
    before = scores_of("gaps")
    Path("gaps/fitted.pickle").write_bytes(b"")
    with pytest.warns(UserWarning, match="Refitting"):
        assert np.array_equal(scores_of("gaps"), before)
    command("fit gaps --to again")
    assert np.array_equal(scores_of("again"), before)


def test_a_router_that_no_longer_answers_as_it_did_is_not_used(monkeypatch):
    command("fit --log log.csv --no-rows --to bare")
    assert list(json.loads(Path("bare/model.json").read_text())["files"]) == ["fitted.pickle"]
    assert Router.load("bare").choose(POEM) == "small"
    scores = KernelRidgeSelector.predict_scores
    monkeypatch.setattr(
        KernelRidgeSelector, "predict_scores", lambda self, X: 1.01 * scores(self, X)
    )
    with pytest.raises(InputError, match="probe rows"):
        Router.load("bare")


def test_without_rows_a_router_keeps_no_trace_of_a_rare_word():
    log = pd.read_csv("log.csv")
    log.loc[log["instance"] < 3, "text"] += " zqxjkvw"
    log.to_csv("secret.csv", index=False)
    command("fit --log secret.csv --no-rows --to bare")
    stored = b"".join(path.read_bytes() for path in Path("bare").iterdir())
    assert b"zqxjkvw" not in stored and b"sonnet" not in stored
    # It cannot tell the word from another of the same length, so a guess cannot be confirmed.
    router = Router.load("bare")
    guesses = pd.DataFrame({"text": [f"{POEM} {word}" for word in ("zqxjkvw", "jzvkxqw")]})
    right, wrong = features_and_scores(router, KernelRidgeSelector, guesses)[0]
    assert np.array_equal(right, wrong) and router.choose(POEM) == "small"


def test_the_best_for_each_segment_needs_only_that_column():
    command("fit --log log.csv --method best_per_segment --to segments")
    router = Router.load("segments")
    assert [router.choose({"task": task}) for task in BEST] == list(BEST.values())
    with pytest.warns(UserWarning) as caught:
        assert router.choose({"task": "riddles"}) == "large"
    assert "without a known 'task' cannot be routed by it, and go to large" in str(
        caught[-1].message
    )


def test_a_bare_text_is_never_taken_for_a_label():
    command("fit --log log.csv --method best_per_segment --to segments")
    with pytest.raises(InputError, match=r"goes by each row's 'task'.*another --method"):
        Router.load("segments").choose(POEM)
    pd.read_csv("log.csv").drop(columns="text").to_csv("labels.csv", index=False)
    command("fit --log labels.csv --categorical task --to labels")
    with pytest.raises(InputError, match="mapping or a DataFrame with 'task'"):
        Router.load("labels").choose(POEM)


@pytest.mark.parametrize(
    "line",
    [
        "fit --log big.csv --max-price 3",
        "fit --log big.csv --max-price 3 --method best_per_segment",
        "fit run --method ridge",
    ],
)
def test_a_price_limit_holds_on_new_rows(line):
    """Unlimited, the right choices cost 4.7 a row."""
    unread = "text" if "best_per_segment" in line else "level"
    log_of(prompts(5000, seed=2)).drop(columns=unread).to_csv("big.csv", index=False)
    if " run " in line:
        settings = {"selectors": "ridge", "max_price": 3, "folds": None, "test_share": 0.5}
        found = running.run_quietly("run", log="big.csv", **settings).findings()
        assert found.verdict[0].startswith("Use ridge, the best within a price of 3.00")
    command(f"{line} --to cheap")
    paid = pd.Series(Router.load("cheap").choose(prompts(6000, seed=3))).map(PRICES).mean()
    assert paid == pytest.approx(3, rel=0.05)


def test_a_scenario_gives_a_router():
    header = "@relation r\n@attribute instance_id string\n@attribute repetition numeric\n"
    runs = [f"{n},1,{name},{t},ok" for n in range(40) for name, t in (("a", n), ("b", 40 - n))]
    files = {
        "description.txt": "scenario_id: s\nperformance_measures: runtime\nmaximize: no\n"
        "performance_type: runtime\nalgorithm_cutoff_time: 100\n",
        "algorithm_runs.arff": f"{header}@attribute algorithm string\n@attribute runtime numeric\n"
        "@attribute runstatus {ok,timeout}\n@data\n" + "\n".join(runs),
        "feature_values.arff": f"{header}@attribute size numeric\n@data\n"
        + "\n".join(f"{n},1,{n}" for n in range(40)),
    }
    Path("scenario").mkdir()
    for name, text in files.items():
        Path("scenario", name).write_text(text)
    command("fit --aslib scenario --no-feature-costs --method kernel_ridge --to solver")
    assert [Router.load("solver").choose({"size": size}) for size in (5, 35)] == ["a", "b"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--method stacking", "Name a selector"),
        ("--method knn --no-rows", "rows would remain in knn"),
        ("--loss squared", "--loss does not go with a log"),
        ("--portfolio small,huge", "large, medium, small"),
        ("--max-price 0.5", "cheapest choices cost 1"),
        ("--max-price free", "max_price"),
        ("--costs log.csv", "there are 2"),
    ],
)
def test_what_cannot_be_fitted_leaves_no_folder(flags, cause, capsys):
    command(f"fit --log log.csv {flags} --to other", 2)
    assert cause in capsys.readouterr().err and not Path("other").exists()


def test_a_run_gives_the_router_that_its_own_table_does():
    random = np.random.default_rng(0)
    for folder, sign in ("up", 1), ("down", -1):
        Path(folder).mkdir()
        x = random.uniform(-1, 1, 80)
        table = pd.DataFrame({"x": x, "cost_a": 1 + sign * x, "cost_b": 1.0})
        table.to_csv(f"{folder}/costs.csv", index=False)
    knn = {"name": "knn", "label": "near", "params": {"k": 3}}
    found = running.run_quietly("run", costs=["up/costs.csv", "down/costs.csv"], selectors=[knn])
    for name, choices in zip(found.table["dataset"].unique(), ("ab", "ba"), strict=True):
        assert (
            running.command("fit", "run", "--dataset", name, "--method", "near", "--to", "m") == 0
        )
        router = Router.load("m")
        assert "".join(router.choose(pd.DataFrame({"x": [-0.8, 0.8]}))) == choices
        recipe = json.loads(Path("m/model.json").read_text())["recipe"]
        assert recipe["settings"]["selector"]["params"] == {"k": 3}


def test_training_prompts_are_no_more_spread_than_new_ones():
    """Else a price that holds on the first would not hold on the second."""
    random = np.random.default_rng(0)
    instances = prompts(900)
    words = ["".join(letters) for letters in random.choice(list("aeioubdgklmnrst"), (3000, 6))]
    shares = 1 / np.arange(10, 3010)
    instances["text"] += [
        " " + " ".join(random.choice(words, 25, p=shares / shares.sum())) for _ in range(900)
    ]
    log_of(instances).drop(columns="level").to_csv("wordy.csv", index=False)
    found = running.run_quietly("run", log="wordy.csv", selectors="ridge", folds=1, test_share=0.3)
    (fold,) = found.matrix("wordy").scenarios()
    late = [at for at, name in enumerate(fold.feature_names) if "topic" in name][24:]
    ratio = fold.test.X[:, late].std() / fold.train.X[:, late].std()
    assert ratio == pytest.approx(1, abs=0.15)
