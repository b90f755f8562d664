import io
import json
import logging
import shlex
import shutil
import threading
from importlib.metadata import version
from math import inf

import arff
import openml
import pandas as pd
import pytest
from support import running
from support.openml_server import (
    KEY,
    OpenMLServer,
    Refusal,
    assert_valid,
    closed_address,
    openml_setting,
    parse,
    regression_frame,
)
from support.running import command, run_quietly, started, wait_until

import sas_openml
from sas_openml import Results

N_RUNS = 8


@pytest.fixture(autouse=True)
def with_key(monkeypatch, no_pauses):
    monkeypatch.setenv("OPENML_API_KEY", KEY)


@pytest.fixture
def upload(folder, server, capsys):
    def upload(flags="--yes", status=0):
        capsys.readouterr()
        found = command("upload", folder, *shlex.split(flags))
        said = "".join(capsys.readouterr())
        assert found == status, said
        return said

    return upload


def settings_of(run):
    return {item["name"]: json.loads(item["value"]) for item in run["parameter_setting"]}


def assert_each_result_once(server, count=N_RUNS):
    results = {(run["task_id"], json.dumps(settings_of(run))) for run in server.runs.values()}
    assert len(server.runs) == len(results) == count
    (study,) = server.studies.values()
    assert sorted(map(int, study["runs"]["run_id"])) == list(server.runs)


def edit_manifest(folder, change):
    manifest = json.loads((folder / "run.json").read_bytes())
    change(manifest)
    (folder / "run.json").write_text(json.dumps(manifest))


def test_the_uploaded_predictions_cover_the_official_folds_and_give_our_mae(upload, server, folder):
    upload()
    assert_each_result_once(server)
    table = Results.load(folder).table.query("kind in ('selector', 'combiner')")
    names = dict(zip((1, 2), table["dataset"].unique(), strict=True))
    ours = table.set_index(["dataset", "method", "repeat", "fold"])["mae"].to_dict()
    theirs = {}
    for run in server.runs.values():
        task, label = int(run["task_id"]), settings_of(run)["label"]
        target = pd.DataFrame(arff.loads(server.pages[f"download/{task + 1000}"])["data"])[3]
        for place, rows in run["predictions"].groupby(["repeat", "fold"]):
            assert sorted(rows["row_id"]) == sorted(server.test_rows[task][place])
            errors = rows["prediction"] - target[rows["row_id"].astype(int)].to_numpy()
            theirs[names[task], label, *place] = errors.abs().mean()
        assert "sas-openml" in run["tag"]
    assert theirs == pytest.approx(ours, rel=1e-12)


def test_two_settings_of_a_method_are_two_runs_of_one_flow(upload, server):
    upload()
    flows = {flow["name"]: flow_id for flow_id, flow in server.flows.items()}
    assert sorted(flows) == ["sas_openml.average", "sas_openml.knn", "sas_openml.single_best"]
    knn = flows["sas_openml.knn"]
    runs = [settings_of(run) for run in server.runs.values() if int(run["flow_id"]) == knn]
    assert sorted(run["method.k"] for run in runs) == [3, 3, 5, 5]
    assert runs[0]["portfolio.lasso"]["name"] == "lasso"
    assert f"openml=={version('openml')}" in server.flows[knn]["dependencies"]


def test_the_openml_package_reads_what_was_uploaded(upload, server):
    upload()
    (flow_id,) = (key for key, flow in server.flows.items() if flow["name"] == "sas_openml.knn")
    with server.as_default_of_openml():
        flow = openml.flows.get_flow(flow_id)
    assert (flow.name, flow.tags) == ("sas_openml.knn", ["sas-openml"])
    assert json.loads(flow.parameters["portfolio.lasso"])["name"] == "lasso"
    assert flow.parameters["method.k"] is None


def test_a_flow_that_arrives_between_the_question_and_the_upload_is_used(upload, server):
    upload()
    server.fail("POST flow/exists", lambda reply: reply.replace(">100<", ">-1<"))
    assert upload().count("already there") == N_RUNS
    assert [route for route, _ in server.documents].count("flow") == len(server.flows) + 1 == 4


def test_every_document_matches_the_servers_schema(upload, server, folder, shared):
    title = shlex.quote("<b>&amp; ]]> é \x00\x1b\U0001f332\n".ljust(220, "x"))
    upload(f"--yes --title {title}")
    upload(f"--dry-run --title {title}")
    kinds = {"flow": "flow", "description": "run", "study": "study"}
    files = [(kinds[path.stem], path.read_text()) for path in folder.glob("upload/**/*.xml")]
    assert len(files) == len(server.documents) == 3 + N_RUNS + 1
    for kind, xml in [*server.documents, *files]:
        assert_valid(kind, xml, shared)


def test_a_dry_run_shows_the_study_that_is_sent(upload, server, folder):
    upload()
    upload("--dry-run")
    written = parse((folder / "upload/dry-run/study.xml").read_text())
    (sent,) = server.studies.values()
    by_server = {"alias": None, "runs": None}  # both follow from the runs' ids
    assert list((written | by_server).items()) == list((sent | by_server).items())


def test_a_dry_run_needs_no_key_and_sends_nothing(upload, server, folder, monkeypatch):
    monkeypatch.delenv("OPENML_API_KEY")
    said = upload("--dry-run")
    assert server.url in said and "8 runs with 336 predictions" in said
    assert len(list(folder.glob("upload/dry-run/**/predictions.arff"))) == N_RUNS
    assert server.requests == []


@pytest.mark.parametrize("is_listed", [True, False], ids=["listed", "from before the list"])
def test_a_dry_run_replaces_the_last_one_whole_and_nothing_else(upload, folder, is_listed):
    upload("--dry-run")
    if not is_listed:
        (listing,) = folder.glob("upload/dry-run/.*")
        listing.unlink()
    (notes := folder / "upload/dry-run/notes.txt").write_text("mine")
    edit_manifest(folder, lambda manifest: manifest["datasets"]["data1"].update(error="no rows"))
    upload("--dry-run", status=1)
    assert len([*folder.glob("upload/dry-run/runs/*")]) == 1 and notes.read_text() == "mine"


LABELS = ["it's", 'a "b"', "{c}", "d, e", "f\\g", "?", "5%", "o' x"]


def test_each_task_goes_with_its_own_loss_and_its_labels_as_written(
    upload, server, folder, settings
):
    cells = ["'" + label.replace("\\", "\\\\").replace("'", "\\'") + "'" for label in LABELS]
    header = f"@relation r\n@attribute x numeric\n@attribute y {{{','.join(cells)}}}\n@data\n"
    rows = "".join(f"{row % 8 + row % 5 / 9},{cells[row % 8]}\n" for row in range(64))
    server.add_task(4, header + rows, rows=64, folds=2, classification=True)
    small = {"tasks": [1, 4], "portfolio": "lasso", "selectors": "single_best"}
    run_quietly(folder, **settings | small)
    upload()
    numbers, classes = server.runs.values()
    assert (settings_of(numbers).get("loss"), settings_of(classes)["loss"]) == (None, "log_loss")
    sent = classes["predictions"]
    assert sent["correct"].tolist() == [LABELS[int(row) % 8] for row in sent["row_id"]]

    upload("--dry-run")
    (path,) = folder.glob("upload/dry-run/runs/data4/**/predictions.arff")
    words = shlex.shlex(path.read_text("utf-8"), posix=True)  # as Weka reads, unlike liac-arff
    words.whitespace, words.whitespace_split, words.escapedquotes = " ,{}\n", True, "'"
    names = [word.removeprefix("confidence.") for word in words if word.startswith("confidence.")]
    assert sorted(names) == sorted(LABELS)
    assert sent["prediction"].tolist() == [names[n] for n in sent.iloc[:, -8:].to_numpy().argmax(1)]

    assert command("export", folder, "--format", "amlb") == 0
    table = pd.read_csv(folder / "export/amlb/results.csv")
    assert {*zip(table["task"], table["metric"], strict=True)} == {
        ("data1", "neg_mae"),
        ("data4", "neg_logloss"),
    }
    assert [*table][-6:] == ["info", "acc", "logloss", "mae", "r2", "rmse"]


@pytest.mark.parametrize(("answer", "sent"), [("y\n", N_RUNS), ("\n", 0), ("no\n", 0), ("", 0)])
def test_it_shows_the_server_and_asks(upload, server, monkeypatch, answer, sent):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    said = upload("", status=int(not sent))
    assert said.index(server.url) < said.index("Publish?")
    assert (len(server.runs), bool(server.requests)) == (sent, bool(sent))


def test_a_second_upload_sends_nothing_even_from_another_copy(upload, server, folder):
    upload()
    assert upload().count("already there") == N_RUNS
    shutil.rmtree(folder / "upload")
    upload()
    assert_each_result_once(server)


@pytest.mark.parametrize(
    ("route", "effect"),
    [
        ("POST run", "lose"),
        ("POST run", "late"),
        ("POST run", "html"),
        ("POST run", "hang"),
        ("POST run", Refusal(107, "Database busy")),
        ("GET run/list", "html"),
        ("POST flow", "lose"),
        ("POST flow/exists", lambda reply: reply.replace(">-1<", ">nonsense<")),
        ("POST study", "lose"),
    ],
    ids=lambda value: "nonsense" if callable(value) else str(value),
)
def test_a_lost_reply_leaves_each_result_once(upload, server, monkeypatch, route, effect):
    monkeypatch.setenv("SAS_OPENML_TIMEOUT", "1" if effect == "hang" else "30")
    server.fail(route, effect, times=1 if effect == "hang" else 2)
    upload()
    assert_each_result_once(server)


def test_after_a_kill_the_same_command_sends_the_rest(upload, server, folder, monkeypatch):
    monkeypatch.setitem(running.ENVIRONMENT, "OPENML_API_KEY", KEY)
    server.fail("POST run", lambda reply: reply, times=2)
    server.fail("POST run", "hang")
    with started("upload", folder, "--yes"):
        wait_until(lambda: len(server.runs) == 3)
    assert upload().count("already there") == 3
    assert_each_result_once(server)


def test_a_server_that_stays_down_stops_the_upload_until_the_next_command(upload, server):
    server.fail("POST run", "html", times=3)
    assert "The same command sends the rest" in upload(status=1)
    upload()
    assert_each_result_once(server)


def test_a_run_that_may_still_arrive_is_not_sent_again(upload, server):
    server.fail("POST run", 504)
    assert "HTTP 504" in upload(status=1)
    assert sum(request.endswith("/run/") for request in server.requests) == 1


def test_runs_that_the_server_could_not_score_are_named_and_not_sent_again(upload, server):
    server.scoring_errors[5000] = "Inconsistent predictions"
    said = "could not score run 5000 (data1, "
    assert said in upload(status=1)
    server.scoring_errors[5007] = "Out of \x9b memory"
    *_, first, second = upload(status=1).splitlines()
    assert said in first and first.endswith("'Inconsistent predictions'")
    assert "run 5007" in second and second.isprintable()
    assert_each_result_once(server)


@pytest.mark.parametrize(("n_learners", "n_params"), [(50, 1), (70, 1), (0, 70)])
def test_a_setup_stays_within_the_servers_limit(upload, server, folder, n_learners, n_params):
    def widen(manifest):
        for learners in (data["provenance"]["learners"] for data in manifest["datasets"].values()):
            learners |= {f"lasso{number}": learners["lasso"] for number in range(n_learners)}
        manifest["methods"]["knn"]["params"] |= {f"p{n}": n for n in range(n_params)}

    edit_manifest(folder, widen)
    upload()
    assert_each_result_once(server)
    run = next(run for run in server.runs.values() if settings_of(run)["label"] == "knn")
    flow = server.flows[int(run["flow_id"])]
    assert (
        sum(item["name"].startswith("portfolio.") for item in flow["parameter"]) == n_learners + 2
    )
    assert settings_of(run).get("method.k") == 3 or settings_of(run)["method"]["k"] == 3


def test_a_leave_one_out_task_goes_without_scores_for_its_folds(upload, server, folder, settings):
    server.add_task(3, regression_frame(8), folds=None)
    small = {"tasks": 3, "portfolio": "lasso", "selectors": "single_best", "loss": "squared"}
    run_quietly(folder, **settings | small)
    upload()
    assert {settings_of(run)["loss"] for run in server.runs.values()} == {"squared"}
    assert {len(run["predictions"]) for run in server.runs.values()} == {8}


def test_a_grown_run_extends_its_study(upload, server, folder, settings):
    run_quietly(folder, **settings | {"selectors": ["average"]})
    upload()
    assert_each_result_once(server, 4)
    run_quietly(folder, **settings)
    assert upload().count("already there") == 4
    assert_each_result_once(server)


def uploaded_labels(server):
    return {settings_of(run)["label"] for run in server.runs.values()}


def test_variants_and_sweeps_stay_private_unless_named(upload, server, folder, settings):
    selectors = [
        "knn",
        {"name": "knn", "sweep": {"k": [3, 5]}},
        {"name": "average", "label": "my, secret", "variant_of": "knn"},
    ]
    run_quietly(folder, **settings | {"selectors": selectors})
    assert "These stay private: knn k=3, knn k=5, my, secret, oracle" in upload()
    assert uploaded_labels(server) == {"knn", "single_best"}
    assert not any("secret" in xml or "average" in xml for _, xml in server.documents)
    upload("--yes --methods 'my, secret,knn k=5'")
    assert uploaded_labels(server) == {"knn", "single_best", "my, secret", "knn k=5"}


def test_only_the_named_methods_go_even_if_another_failed(server, folder):
    table = Results.load(folder).table
    table.loc[table["method"] == "average", "status"] = "timeout"
    table.to_parquet(folder / "results.parquet")
    assert sas_openml.upload(folder, methods=["knn"], title="Mine", yes=True) is True
    assert uploaded_labels(server) == {"knn"}
    assert_each_result_once(server, 2)
    assert (len(server.flows), server.studies[900]["name"]) == (1, "Mine")


def test_a_title_stays_text_and_another_makes_another_study(upload, server):
    title = """</oml:name> &amp; "a" 'b' 5%"""
    upload(f"--yes --methods knn --title {shlex.quote(title)}")
    assert f"title: {title}\n" in upload(f"--yes --title {shlex.quote(title)}")
    assert_each_result_once(server)
    upload("--yes --title 'Bäume\n im Wald'")
    assert [study["name"] for study in server.studies.values()] == [title, r"B\u00e4ume im Wald"]
    assert len(server.runs) == N_RUNS


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--methods knn,averag", "Did you mean 'average'?"),
        ("--methods lasso", "'lasso' is no method"),
        ("--methods oracle", "never uploaded"),
        ("--methods ''", "names nothing"),
        ("--title ' '", "comes to 0 characters"),
        (f"--title {'x' * 257}", "OpenML takes 1 to 256"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_choice_is_refused_before_anything_is_sent(upload, server, flags, message):
    assert message in upload(f"--yes {flags}", status=2)
    assert server.requests == []


@pytest.mark.parametrize(
    ("effect", "status"),
    [(Refusal(103, KEY), 2), (Refusal(202, f"Bad XML from {KEY}"), 1), (lambda _: KEY, 0)],
)
def test_the_key_is_in_no_output_file_or_address(upload, server, folder, caplog, effect, status):
    caplog.set_level(logging.DEBUG)
    server.fail("POST run", effect, times=inf)
    said = upload(status=status)
    files = [path.read_bytes().decode("latin-1") for path in folder.rglob("*") if path.is_file()]
    assert KEY not in "".join([said, caplog.text, *files, *server.requests])


def test_the_key_comes_from_the_environment_or_else_from_openml(upload, server, monkeypatch):
    monkeypatch.delenv("OPENML_API_KEY")
    assert "OPENML_API_KEY" in upload(status=2)
    with openml_setting("apikey", KEY):
        monkeypatch.setenv("OPENML_API_KEY", "f" * 32)
        assert "did not accept the API key" in upload(status=2)
        monkeypatch.delenv("OPENML_API_KEY")
        upload()
    assert_each_result_once(server)


def test_after_a_late_reply_nothing_goes_to_the_users_usual_server(upload, server, monkeypatch):
    monkeypatch.setenv("SAS_OPENML_TIMEOUT", "0.05")
    has_given_up = threading.Event()

    def held_back(reply):
        has_given_up.wait()
        return reply

    server.fail("POST flow/exists", held_back, times=inf)
    with OpenMLServer() as usual, usual.as_default_of_openml():
        earlier_threads = set(threading.enumerate())
        assert "did not answer in time" in upload(status=2)
        has_given_up.set()
        for thread in set(threading.enumerate()) - earlier_threads:
            thread.join(timeout=10)
        assert usual.requests == []


def test_task_ids_mean_nothing_on_another_server(upload, server):
    assert server.url in upload(f"--yes --server {closed_address()}", status=2)
    assert server.requests == []


def test_a_run_on_some_folds_is_refused(upload, server, folder, settings):
    run_quietly(folder, **settings | {"folds": 1})
    assert "only some of the task's folds" in upload(status=2)
    assert server.requests == []


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda data: data["origin"].update(all_rows=False), "a sample of the rows"),
        (lambda data: data["origin"].update(kind="table"), "no OpenML task"),
        (lambda data: data["origin"].update(kind="tabarena"), "are TabArena's"),
        (lambda data: data["origin"]["facts"].update(test_rows=61), "have no target"),
        (lambda data: data["folds"][3].update(finished=False), "1 of its 4 folds have not"),
        (lambda data: data.update(error="no rows"), "could not be run (no rows)"),
    ],
)
def test_a_task_that_cannot_go_is_named_and_the_other_goes(upload, server, folder, change, reason):
    edit_manifest(folder, lambda manifest: change(manifest["datasets"]["data1"]))
    refusal = upload(status=1).splitlines()[0]
    assert refusal.startswith("Refused 'data1'") and reason in refusal
    assert {run["task_id"] for run in server.runs.values()} == {"2"}


@pytest.mark.parametrize("method", ["lasso", "average"])
def test_a_task_with_a_failure_is_refused(upload, server, folder, method):
    table = Results.load(folder).table
    table.loc[(table["method"] == method) & (table["fold"] == 1), "status"] = "timeout"
    table.to_parquet(folder / "results.parquet")
    assert f"it has failures ({method})" in upload(status=2)
    assert server.requests == []
