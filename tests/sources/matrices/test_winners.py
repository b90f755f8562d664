"""Logs that can be read in two ways either name the right winner, or ask."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support.reading import read_one
from support.running import command, run_quietly

from sas_openml import InputError, Matrix, Router

FILES = Path(__file__).parents[2] / "misread"
MADE_UP = FILES / "made_up"


def read(log, **settings):
    return read_one(log=log, folds=2, **settings)


def tested(matrix):
    """Each algorithm's result on each test row."""
    parts = [
        pd.DataFrame(one.measure.score(one.test.costs), columns=one.algorithms)
        for one in matrix.scenarios()
    ]
    return pd.concat(parts)


tested.__test__ = False


def means(matrix):
    return pytest.approx(tested(matrix).mean().to_dict(), abs=0.006)


def features(matrix):
    return {name.partition(" (")[0] for name in matrix.scenarios()[0].feature_names}


def file(name):
    return pd.read_csv(FILES / name)


@pytest.mark.parametrize(
    ("name", "columns", "question"),
    [
        ("configurations.csv", "cost=time", r"'configuration'.*algorithm=solver\+configuration"),
        ("domains.csv", "cost=time", r"'domain'.*instance=domain\+instance"),
        ("unsolved.csv", "cost=time", "'solved'.*status=solved"),
        ("unsolved.csv", "cost=time,status=solved", "24 runs failed.*--cutoff"),
        ("memout.csv", "cost=time", "24 runs failed.*--cutoff"),
        ("timeouts.csv", "cost=time,error=status", "40 runs failed.*--cutoff"),
        ("minus_one.csv", "cost=time", "-1.*--missing 'time=-1'"),
        ("judge.jsonl", "", "-1.*--missing 'score=-1'"),
        ("per_fold.csv", "algorithm=framework,score=result", "--drop fold"),
        ("made_up/money_as_loss.csv", "", "'resolved'.*score=resolved.*price=cost"),
        ("made_up/money_as_loss.csv", "cost=cost", "'resolved'.*--drop resolved"),
    ],
)
def test_a_log_with_two_readings_asks(name, columns, question):
    with pytest.raises(InputError, match=question):
        read_one(log=FILES / name, columns=columns)


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        (
            "configurations.csv",
            {"columns": "cost=time,algorithm=solver+configuration"},
            [9.79, 30.63, 89.10],
        ),
        ("unsolved.csv", {"columns": "status=solved", "cutoff": 100, "penalty": 2}, [39.75, 139.6]),
        ("memout.csv", {"cutoff": 100, "penalty": 2}, [39.75, 139.6]),
        ("memout.csv", {"cutoff": 100}, [39.75, 619.6]),
        ("minus_one.csv", {"missing": "-1", "failures": "count", "cutoff": 100}, [39.36, 430.38]),
        ("judge.jsonl", {"missing": "score=-1"}, [8.125, 9.03]),
        ("made_up/fails_on_long.csv", {}, [0.565, 0.75]),
    ],
)
def test_each_answer_gives_the_right_means(name, settings, expected):
    found = sorted(tested(read(FILES / name, **settings)).mean())
    assert found == pytest.approx(expected, abs=0.006)


def test_folds_that_are_repeats_can_be_averaged():
    log = {"path": FILES / "per_fold.csv", "drop": "fold"}
    found = tested(read(log, columns="algorithm=framework,score=result"))
    assert len(found) == 36
    assert found.mean().to_dict() == pytest.approx({"boost": 0.849, "forest": 0.803}, abs=0.001)


def test_an_instance_may_be_named_by_several_columns():
    columns = "cost=time,instance=domain+instance"
    matrix = read(FILES / "domains.csv", columns=columns)
    assert len(tested(matrix)) == 80 and features(matrix) == {"domain", "objects"}
    assert tested(matrix).min(axis=1).mean() == pytest.approx(9.87, abs=0.006)

    log = file("domains.csv")
    known = log[["instance", "domain", "objects"]].drop_duplicates()[::-1]
    joined = read(log.drop(columns="objects"), columns=columns, instances=known)
    assert joined.id == matrix.id

    for one in read({"frame": log, "group": "domain"}, columns=columns).scenarios():
        assert len({name.partition("+")[0] for name in one.test.row_ids}) == 1


def repeated(**columns):
    """Three calls of two models on 40 prompts, with more columns made from the repeat's number."""
    log = pd.MultiIndex.from_product([range(40), ["a", "b"], range(3)], names=["n", "model", "r"])
    log = log.to_frame(index=False)
    random = np.random.default_rng(0)
    log["prompt"] = "Please tell me about item " + log["n"].astype(str)
    log["score"] = random.integers(2, size=len(log))
    log["latency"] = random.random(len(log))
    log["letter"] = random.choice(list("ABCD"), len(log))
    return log.assign(**columns).drop(columns=["n", "r"])


@pytest.mark.parametrize("name", ["seed", "Epoch", "repetition"])
def test_seeds_and_noise_need_no_flag(name):
    log = repeated(**{name: lambda d: d["r"]})
    assert means(read(log)) == log.groupby("model")["score"].mean().to_dict()


@pytest.mark.parametrize(
    "setting",
    [
        lambda d: d["r"] / 2,
        lambda d: np.where(d["model"] == "a", d["r"] > 0, None),
        lambda d: d["model"] + "-step-" + d["r"].astype(str),
    ],
)
def test_a_setting_is_noticed_even_beside_a_seed(setting):
    log = repeated(seed=lambda d: d["r"], knob=setting)
    with pytest.raises(InputError, match=r"algorithm=model\+knob.*--drop knob"):
        read(log)


def test_one_prompt_under_two_subjects_is_two_instances():
    log = repeated(subject=lambda d: d["n"] % 4, seed=lambda d: d["r"])
    assert len(tested(read(pd.concat([log, log[:6].assign(subject=3)])))) == 41


def test_words_in_cells_are_unsolved_runs():
    path = FILES / "timeout_cells.csv"
    for missing in ([], ["timeout"]):
        with pytest.raises(InputError, match="--cutoff"):
            read_one(costs=path, missing=missing)
    at_limit = read_one(costs=path, cutoff=100, penalty=1)
    assert means(at_limit) == {"steady": 20.19, "gambler": 43.05}
    par10 = read_one(costs=path, cutoff=100)
    assert par10.scenarios()[0].measure.name == "PAR10"
    for word in (">100", "> 100 s"):
        assert read_one(costs=file("timeout_cells.csv").replace("timeout", word)).id == par10.id
    for word in ("MEMOUT", "Time out", "100", "inf"):
        table = file("timeout_cells.csv").replace("timeout", word)
        assert read_one(costs=table, cutoff=100).id == par10.id


def test_times_that_stop_at_a_limit_ask_for_it():
    table = file("timeout_cells.csv").replace("timeout", "30")
    with pytest.raises(InputError, match=r"40 calls cost about 30.*'gambler'.*--cutoff"):
        read_one(costs=table)
    assert read_one(costs=table, missing="=").scenarios()[0].algorithms[0] == "gambler"


def test_statuses_of_a_wide_table_count():
    wide = file("memout.csv").pivot(index=["instance", "clauses"], columns="solver")
    wide.columns = [f"{role}_{solver}".replace("time", "cost") for role, solver in wide]
    matrix = read_one(costs=wide.reset_index(), cutoff=100, penalty=2)
    assert means(matrix) == {"steady": 39.75, "hungry": 139.6} and features(matrix) == {"clauses"}


@pytest.mark.parametrize(
    ("well", "badly"), [("0", "137"), ("1", "0"), ("SAT", "UNKNOWN"), ("solved", None)]
)
def test_an_unclear_status_asks_which_ended_well(well, badly):
    log = file("memout.csv").replace({"complete": well, "memout": badly})
    with pytest.raises(InputError, match="--solved"):
        read(log, cutoff=100)
    assert means(read(log, cutoff=100, solved=well)) == {"steady": 39.75, "hungry": 619.6}


def test_a_failed_call_without_score_or_price_is_still_tested():
    log = file("made_up/fails_on_long.csv").assign(price=2.0)
    log.loc[log["error_message"].notna(), ["score", "price"]] = np.nan
    assert means(read(log)) == {"small": 0.565, "large": 0.75}
    assert len(tested(read(log, failures="skip"))) == 124

    unmarked = log.drop(columns="error_message")
    with pytest.raises(InputError, match=r"'large' is best: pass --failures count.*'small'"):
        read(unmarked)
    assert means(read(unmarked, failures="count")) == {"small": 0.565, "large": 0.75}


def test_a_router_learns_where_a_model_fails(tmp_path):
    assert command("fit", "--log", MADE_UP / "fails_on_long.csv", "--to", tmp_path / "m") == 0
    new = file("made_up/fails_on_long_new.csv")
    long = new[new["prompt"].str.len() > new["prompt"].str.len().max() / 2]
    assert set(Router.load(tmp_path / "m").choose(long)) == {"large"}


def test_run_times_are_scored_as_in_aslib(tmp_path):
    selectors = ["random", {"name": "random", "label": "after a schedule", "presolve": True}]
    settings = {"cutoff": 100, "penalty": 2, "selectors": selectors}
    results = run_quietly(tmp_path / "run", log=FILES / "timeouts.csv", **settings)
    table = results.table.groupby("method")
    assert table["solved"].mean()[["steady", "gambler"]].tolist() == pytest.approx([1, 0.6])
    assert {*results.table["measure"], *results.table["improvement_unit"]} == {"PAR2", "%"}
    assert table["score"].mean()["gambler"] == pytest.approx(0.6 * 4.95 + 0.4 * 200, abs=0.01)
    assert table["score"].mean()["after a schedule"] != table["score"].mean()["random"]
    frozen = Matrix.load(results.matrix("timeouts").save(tmp_path / "frozen"))
    assert frozen.scenarios()[0].penalty == 2


@pytest.mark.parametrize(
    ("name", "column"), [("gold_letter", "answer_idx"), ("judge_verdict", "judge")]
)
def test_beside_a_prompt_only_named_columns_are_features(name, column):
    log = file(f"made_up/{name}.csv")
    assert features(read(log)) == {"prompt"}
    assert features(read(log, feature=column)) == {"prompt", column}
    unlisted = log.rename(columns={"prompt": "body"}).assign(id=log["prompt"].factorize()[0])
    assert features(read(unlisted)) == {"body"}


def test_what_is_made_from_the_results_is_no_feature():
    log = file("domains.csv").assign(instance=lambda d: d["domain"] + d["instance"])
    log["quickest"] = log.groupby("instance")["time"].transform("min")
    assert features(read(log, columns="cost=time")) == {"domain", "objects"}


def test_a_feature_must_be_one_of_the_instance():
    with pytest.raises(InputError, match="'latency' differs between the calls"):
        read(repeated(), feature="latency")
    with pytest.raises(InputError, match="feature column 'nope' is missing"):
        read(repeated(), feature="nope")


def test_plain_names_of_algorithms(capsys):
    flags = ["--costs", FILES / "plain_wide.csv", "--columns", "instance=hash"]
    flags += ["--instances", FILES / "plain_wide_features.csv"]
    assert command("fetch", *flags, "--algorithms", "alpha-1.0,beta_2,gamma+") == 0
    assert "'alpha-1.0', 'gamma+', 'beta_2'" in capsys.readouterr().out

    table = file("plain_wide.csv").merge(file("plain_wide_features.csv"))
    matrix = read_one(costs=table, algorithms="alpha-1.0,beta_2,gamma+")
    assert means(matrix) == {"alpha-1.0": 9.96, "beta_2": 30.58, "gamma+": 19.23}
    assert features(matrix) == {"clauses"}
    with pytest.raises(InputError, match=r"'gamma\+' may be another algorithm's"):
        read_one(costs=table, algorithms="alpha-1.0,beta_2")


def test_right_answers_with_their_replies_and_prices():
    n = np.arange(40)
    table = pd.DataFrame({"prompt": [f"Please tell me about item {one}" for one in n]})
    table = table.assign(**{"lab/weak": n % 2 == 0, "strong-4": n % 4 > 0, "third": n % 2})
    table = table.assign(**{"lab/weak|total_cost": 1, "strong-4|total_cost": 5, "x_response": n})
    settings = {"costs": table, "algorithms": "lab/weak,strong-4", "columns": "price=total_cost"}
    with pytest.raises(InputError, match="--higher-is-better"):
        read_one(**settings)
    matrix = read_one(**settings, higher_is_better=True)
    assert means(matrix) == {"lab/weak": 0.5, "strong-4": 0.75} and features(matrix) == {"prompt"}
    assert matrix.scenarios()[0].test.prices[0].tolist() == [5, 1]


def test_many_algorithms_with_few_calls_are_refused():
    n = np.arange(40_000)
    log = pd.DataFrame({"instance": n // 2, "model": n % 3000, "score": n % 2, "size": n // 2 % 7})
    with pytest.raises(InputError, match=r"3,000 algorithms and 20,000 instances.*--portfolio"):
        read(log)


def questions(count, words=9):
    random = np.random.default_rng(0)
    return [" ".join(f"w{n}" for n in random.integers(300, size=words)) + "?" for _ in range(count)]


def sets_of(prompts):
    """The sets of prompts that the splits keep together, as their positions."""
    wide = pd.DataFrame({"prompt": prompts, "cost_a": 0, "cost_b": np.arange(len(prompts)) % 2})
    found = {}
    for one in read_one(costs=wide, folds=2).scenarios():
        groups = one.test.row_ids if one.test.groups is None else one.test.groups
        assert one.train.groups is None or not {*groups} & {*one.train.groups}
        for row, group in zip(one.test.row_ids, groups, strict=True):
            found.setdefault(group, []).append(row)
    return sorted(found.values())


PREAMBLE = " ".join(f"rule{n}" for n in range(300))


@pytest.mark.parametrize(
    "wordings",
    [
        ["{}", "{} Please answer briefly.", "Question: {}", " {}"],
        ["Question: {}", "{} Please answer briefly.", "Think first.\n{}\nAnswer:"],
        [PREAMBLE + " {}", "{} " + PREAMBLE],
        [f"{{}} Answer in style number {n}." for n in range(12)],
    ],
)
def test_rewordings_stay_together(wordings):
    prompts = [wording.format(question) for question in questions(70) for wording in wordings]
    assert sets_of(prompts) == np.arange(len(prompts)).reshape(70, -1).tolist()


def test_case_spacing_and_any_wrapping_are_rewordings():
    prompts = [
        wording
        for n, text in enumerate(questions(40))
        for wording in (text, text.upper(), text.replace(" ", "\n "), f"Dear u{n}, {text} Bye v{n}")
    ]
    assert sets_of(prompts) == np.arange(160).reshape(40, 4).tolist()


@pytest.mark.parametrize(
    "prompts",
    [
        [f"{PREAMBLE} {question}" for question in questions(80, words=2)],
        [PREAMBLE, *(f"{PREAMBLE} {question} Answer:" for question in questions(80))],
        [f"{PREAMBLE} p{n // 4} {question}" for n, question in enumerate(questions(80))],
        [f"What is {a} plus {b}?" for a in range(12) for b in range(12)],
    ],
)
def test_a_shared_preamble_or_template_is_no_rewording(prompts):
    assert len(sets_of(prompts)) == len(prompts)


def test_reworded_coin_flips_give_no_gain(tmp_path):
    results = run_quietly(tmp_path, log=MADE_UP / "reworded.csv", selectors="knn", folds=3)
    assert results.findings().leaderboard.at["knn", "p_holm"] > 0.05
    assert results.table.query("method == 'knn'")["improvement"].mean() < 0.1


def races(well, badly, name="status"):
    """`hungry` is quicker, since it gives up on 24 of 40 instances."""
    log = file("memout.csv")
    failed = log.pop("status") == "memout"
    return log.assign(**{name: np.where(failed, badly, well)})


@pytest.mark.parametrize(
    ("log", "answer"),
    [
        (races(False, True, "timed_out"), {"columns": "error=timed_out"}),
        (races("no", "yes", "crashed"), {"columns": "status=crashed", "solved": "no"}),
        (races(np.arange(80) + 5, -1, "plan_length"), {"columns": "status=plan_length"}),
        (races("SAT", [f"ERROR ({n})" for n in range(80)], "how"), {"columns": "status=how"}),
    ],
)
def test_any_mark_of_failure_is_asked_about_and_can_be_answered(log, answer):
    name = log.columns[-1]
    with pytest.raises(InputError, match=f"status={name}, or error={name}"):
        read(log, cutoff=100)
    assert means(read(log, cutoff=100, **answer)) == {"steady": 39.75, "hungry": 619.6}


def test_true_is_not_taken_for_ending_well_under_any_name():
    with pytest.raises(InputError, match="--solved"):
        read(races(False, True, "timed_out"), cutoff=100, columns="status=timed_out")
    with pytest.raises(InputError, match="--solved names 'completed'"):
        read(file("memout.csv"), cutoff=100, solved="completed,memout")


def test_a_solver_that_always_crashes_does_not_win():
    log = file("memout.csv").drop(columns="status")
    with pytest.raises(InputError, match="'how'"):
        read(log.assign(how=np.where(log["solver"] == "hungry", "crash", "SAT")), cutoff=100)


def test_beside_a_status_other_measurements_need_no_flag():
    log = file("memout.csv").assign(memory=np.arange(80) * 1.5, node=np.arange(80) % 3)
    assert means(read(log, cutoff=100)) == {"steady": 39.75, "hungry": 619.6}


def test_a_failure_lies_below_high_scores():
    log = file("made_up/fails_on_long.csv")
    log["score"] = (8 + log["score"]).mask(log["error_message"].notna())
    assert means(read(log)) == {"small": 0.62 * 8.911, "large": 8.75}


@pytest.mark.parametrize(
    ("change", "question"),
    [
        (lambda d: d.rename(columns={"score": "success"}).assign(judge_score=d.index % 9), "judge"),
        (lambda d: d.assign(score=d["score"] + 0.5, status=d["score"] > 0), "may mark calls"),
        (lambda d: d.rename(columns={"prompt": "search"}).assign(id=d.index // 2), "--text"),
    ],
)
def test_a_second_score_or_text_is_asked_about(change, question):
    log = file("made_up/judge_verdict.csv")
    log["why"] = "the judge liked the answer to " + log["prompt"]
    with pytest.raises(InputError, match=question):
        read(change(log))


def test_settings_that_ran_on_some_instances_are_noticed():
    log = repeated(knob=lambda d: d["r"]).sample(frac=0.7, random_state=0)
    with pytest.raises(InputError, match=r"algorithm=model\+knob"):
        read(log)


def test_retries_are_asked_about_if_they_decide():
    log = file("made_up/fails_on_long.csv")
    again = log[log["error_message"].notna()].assign(score=0.9, error_message=None)
    with pytest.raises(InputError, match=r"76 failed calls were tried again"):
        read(pd.concat([log, again]))


def test_prompts_that_differ_by_model_make_no_feature_of_the_rest():
    log = file("made_up/judge_verdict.csv")
    log = log.assign(id=log.index // 2, prompt=log["model"] + ": " + log["prompt"])
    with pytest.raises(InputError, match="no usable feature"):
        read(log)


def test_summaries_in_a_wide_table_are_no_features_or_instances():
    table = file("plain_wide.csv").merge(file("plain_wide_features.csv"))
    table = table.rename(columns={"alpha-1.0": "cost_a", "beta_2": "cost_b", "gamma+": "cost_c"})
    table["cost_a"] *= 2
    costs = table.filter(like="cost_")
    made = {"least": costs.min(axis=1), "first": costs.idxmin(axis=1).str[-1].str.upper()}
    assert features(read_one(costs=table.assign(**made), portfolio="b,c")) == {"clauses"}
    footer = pd.DataFrame([{"hash": "# solved", "cost_a": 40, "cost_b": 40, "cost_c": 40}])
    with pytest.raises(InputError, match="last row"):
        read_one(costs=pd.concat([table, footer]))


def test_short_prompts_are_reworded_too():
    wordings = ["Translate this: {}", "Say in French: {}", "{} in French please"]
    prompts = [one.format(text[:-1]) for text in questions(60, words=3) for one in wordings]
    assert sets_of(prompts) == np.arange(180).reshape(60, 3).tolist()


def test_a_code_among_the_features_of_a_log_is_asked_about():
    rng = np.random.default_rng(0)
    sizes = rng.integers(20, 80, 100)
    sizes[:10] = -999
    calls = [
        {"instance": f"p{at}", "algorithm": name, "cost": rng.random(), "size": size}
        for at, size in enumerate(sizes)
        for name in ("a", "b")
    ]
    log = {"frame": pd.DataFrame(calls)}

    def tested_sizes(**settings):
        scenarios = read(log, **settings).scenarios()
        return np.concatenate([one.test.X[:, 0] for one in scenarios])

    with pytest.raises(InputError, match=r"'size' has -999.*--missing size=-999"):
        read(log)
    assert -999 not in tested_sizes(missing="size=-999")
    assert (tested_sizes(missing="size=") == -999).sum() == 10
