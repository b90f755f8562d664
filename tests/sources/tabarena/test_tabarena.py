"""`--tabarena`, with results in memory in place of the package's reader."""

import sys

import numpy as np
import pytest
from support.reading import read_all, read_one
from support.running import command
from support.tabarena_results import (
    CODES,
    NUMBERS,
    THREE_CLASSES,
    TWO_CLASSES,
    frame_of,
    read_from_memory,
    results_of,
)

from sas_openml import Experiment, InputError


@pytest.fixture
def stored(server, tmp_path, monkeypatch):
    """Store results, and return the settings that read them."""

    def stored(results):
        for folder in {result.get("folder", result["family"]) for result in results}:
            (tmp_path / folder).mkdir(exist_ok=True)
            (tmp_path / folder / "context.json").touch()
        read_from_memory(results, monkeypatch)
        return {"tabarena": tmp_path, "server": server.url}

    return stored


def where(results, **wanted):
    return [result for result in results if wanted.items() <= result.items()]


def chosen(matrix, label):
    scenarios = [fold.scenario for fold in matrix.folds]
    return [matrix.origin.facts[f"{label}, repeat {s.repeat}, fold {s.fold}"] for s in scenarios]


def test_each_prediction_meets_its_own_row_in_its_own_repeat_and_fold(server, stored):
    results = results_of(server, NUMBERS)
    expected = {}
    for result in where(results, name="Tree_2"):
        for side in ("val", "test"):
            rows = result[side]
            expected[result["fold"], side] = dict(
                zip(rows["row_ids"], rows["predictions"], strict=True)
            )
    for result in where(results, family="Tree"):  # each repository may have its own order
        for side in ("val", "test"):
            result[side] = {key: values[::-1] for key, values in result[side].items()}

    matrix = read_one(**stored([one for one in results if one["fold"] != 1]), max_rows=90, folds=4)

    scenarios = matrix.scenarios()
    assert [(s.repeat, s.fold) for s in scenarios] == [(0, 0), (0, 2), (1, 0), (1, 1)]
    assert not matrix.origin.all_folds
    assert matrix.algorithms == ("Net", "Tree")
    frame = frame_of(NUMBERS)
    for number, scenario in zip((0, 2, 3, 4), scenarios, strict=True):
        assert set(scenario.test.row_ids) < set(server.test_rows[1][scenario.repeat, scenario.fold])
        for side, rows in {"val": scenario.train, "test": scenario.test}.items():
            by_row = expected[number, side]
            assert rows.predictions[:, 1].tolist() == [by_row[row] for row in rows.row_ids]
            assert rows.X[:, 0] == pytest.approx(frame["a"][rows.row_ids].to_numpy())
            assert rows.target == pytest.approx(frame["y"][rows.row_ids].to_numpy())
    # Net_1 took 8 seconds for 40 test rows, and Tree_2 took 2.
    assert matrix.folds[0].mean_prices.tolist() == [0.2, 0.05]


@pytest.mark.parametrize("task_id", [TWO_CLASSES, THREE_CLASSES])
def test_probabilities_go_to_the_classes_that_their_codes_stand_for(server, stored, task_id):
    results = where(results_of(server, task_id), fold=0)
    (scenario,) = [fold.scenario for fold in read_one(**stored(results)).folds]
    (best,) = where(results, name="Tree_2")
    theirs = best["test"]["predictions"]
    assert scenario.classes == tuple(sorted(CODES[task_id]))
    label_of_code_1 = list(CODES[task_id])[1]
    ours = scenario.test.predictions[:, 1, scenario.classes.index(label_of_code_1)]
    assert ours.tolist() == (theirs if theirs.ndim == 1 else theirs[:, 1]).tolist()
    assert scenario.test.predictions.sum(axis=2) == pytest.approx(1)


def test_only_a_folds_own_validation_rows_choose_its_configuration(server, stored):
    results = results_of(server, NUMBERS)
    for result in where(results, name="Tree_1"):
        result["test"]["predictions"] = result["test"]["labels"]
    for result in where(results, name="Tree_2"):
        result["test"]["predictions"] += 1000
    assert chosen(read_one(**stored(results)), "Tree") == ["Tree_2"] * 6

    # These validation rows are the test rows of other folds, whose choice must stay.
    for result in where(results, name="Tree_1", fold=1):
        result["val"]["predictions"] = result["val"]["labels"]
    for result in where(results, name="Tree_2", fold=1):
        result["val"]["predictions"] += 1000
    assert chosen(read_one(**stored(results)), "Tree") == ["Tree_2", "Tree_1", *["Tree_2"] * 4]


def test_the_runs_loss_chooses(server, stored):
    results = where(results_of(server, NUMBERS), fold=0)
    (spiky,) = where(results, name="Tree_1")
    spiky["val"]["predictions"] = spiky["val"]["labels"] + 3 * np.eye(80)[0]
    assert chosen(read_one(**stored(results)), "Tree") == ["Tree_1"]
    assert chosen(read_one(**stored(results), loss="squared"), "Tree") == ["Tree_2"]


def test_a_portfolio_names_families_or_configurations(server, stored):
    settings = stored(where(results_of(server, NUMBERS), fold=0))
    assert read_one(**settings, portfolio="Tree,Net_2").algorithms == ("Tree", "Net_2")
    lone = read_one(**settings, portfolio="Tree")
    assert lone.algorithms == ("Tree #1", "Tree #2", "Tree #3")
    best_first = [chosen(lone, label) for label in lone.algorithms]
    assert best_first == [["Tree_2"], ["Tree_3"], ["Tree_1"]]
    assert "fewer than two" in read_one(**settings, portfolio="Net_2").reason
    with pytest.raises(InputError, match=r"none is called 'Trees'\. Did you mean 'Tree'"):
        read_one(**settings, portfolio="Trees,Net")


def test_what_is_missing_is_not_made_up(server, stored):
    results = [one for one in results_of(server, NUMBERS) if one["fold"] < 2]
    results = [one for one in results if (one["family"], one["fold"]) != ("Net", 1)]
    for result in results:
        result["seconds"] = None
    where(results, name="Tree_2", fold=0)[0]["val"]["predictions"][0] = np.nan
    matrix = read_one(**stored(results))
    assert chosen(matrix, "Tree") == ["Tree_3", "Tree_2"]
    assert matrix.folds[0].mean_prices is None
    assert matrix.folds[1].scenario.algorithms == ("Tree",)
    assert matrix.folds[1].learners["Net"].status == "failed"


def test_rows_without_numbers_are_in_the_servers_order(server, stored):
    results = where(results_of(server, NUMBERS), fold=4)
    numbered = read_one(**stored(results))
    for result in results:
        result["val"]["row_ids"] = result["test"]["row_ids"] = None
    assert read_one(**stored(results)).id == numbered.id
    for result in results:
        result["fold"] = 3
    assert "labels differ from the target" in read_one(**stored(results)).reason


@pytest.mark.parametrize(
    ("task_id", "side", "key", "spoil", "reason"),
    [
        (NUMBERS, "test", "labels", lambda y: y + 0.01 * np.eye(40)[7], "1 of its labels differ"),
        (NUMBERS, "val", "row_ids", lambda rows: rows + 1, "training rows are not those"),
        (NUMBERS, "val", "labels", lambda y: y[:10], "10 training rows, and the task 80"),
        (NUMBERS, "test", "predictions", lambda p: p[:-1], "shape (39,), and not (40,)"),
        (TWO_CLASSES, "test", "labels", lambda y: 1 - y, "40 of its labels differ"),
        (THREE_CLASSES, "val", "labels", lambda y: y.clip(0, 1), "do not stand for the task's"),
    ],
)
def test_what_contradicts_the_task_is_refused(server, stored, task_id, side, key, spoil, reason):
    results = where(results_of(server, task_id), fold=0)
    for result in where(results, family="Tree"):
        result[side][key] = spoil(result[side][key])
    assert reason in read_one(**stored(results)).reason


def test_a_fold_that_the_task_lacks_is_refused(server, stored):
    results = [one | {"fold": 6} for one in where(results_of(server, NUMBERS), fold=0)]
    assert "has only 6 folds" in read_one(**stored(results)).reason


def test_two_runs_of_one_configuration_are_refused(server, stored):
    results = where(results_of(server, NUMBERS), fold=0)
    with pytest.raises(InputError, match=r"'Tree_1' is both in \S+Tree and in \S+older"):
        read_all(**stored([*results, results[0] | {"folder": "older"}]))


def test_tasks_and_suites_pick_and_fit_nothing(server, stored, tmp_path, capsys):
    server.add_suite(7, [TWO_CLASSES, THREE_CLASSES])
    results = results_of(server, NUMBERS) + results_of(server, TWO_CLASSES)
    settings = stored(where(results, fold=0))
    assert [matrix.name for matrix in read_all(**settings)] == ["data1", "data2"]
    assert read_one(**settings, tasks=NUMBERS).origin.task_id == NUMBERS
    assert read_one(**settings, suites=7).origin.suite_id == 7
    with pytest.raises(InputError, match="nothing for task 3, only for 1, 2"):
        read_all(**settings, tasks=THREE_CLASSES)

    file = tmp_path / "study.yaml"
    file.write_text("tabarena: Tree\n")
    assert command("fetch", file, "--task", NUMBERS, "--server", server.url) == 0
    shown = capsys.readouterr().out
    assert "data1: ready" in shown and "data2" not in shown
    assert "algorithms (3): 'Tree #1', 'Tree #2', 'Tree #3'" in shown
    assert not Experiment(tabarena="Tree", tasks=NUMBERS).fits_learners
    assert Experiment(tabarena="Tree", tables="houses.csv").fits_learners


def test_what_is_not_there_is_named(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"no folder in it has a context\.json"):
        read_all(tabarena=tmp_path)
    (tmp_path / "context.json").touch()
    monkeypatch.setenv("SAS_OPENML_TABARENA_PYTHON", str(tmp_path / "python"))
    with pytest.raises(InputError, match="which cannot run"):
        read_all(tabarena=tmp_path)
    (tmp_path / "tabarena.py").touch()  # which hides the package, if it is there
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("SAS_OPENML_TABARENA_PYTHON", sys.executable)
    with pytest.raises(InputError, match="pip install tabarena"):
        read_all(tabarena=tmp_path)


def test_a_reader_that_dies_gives_its_last_words(tmp_path, monkeypatch):
    (tmp_path / "context.json").touch()
    package = tmp_path / "tabarena"
    package.mkdir()
    (package / "__init__.py").write_text("print('Loading, which is no answer')")
    (package / "repository.py").write_text(
        "class EvaluationRepository:\n"
        "    def from_dir(path, verbose):\n"
        "        raise SystemExit('out of memory')\n"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    monkeypatch.setenv("SAS_OPENML_TABARENA_PYTHON", sys.executable)
    with pytest.raises(InputError, match=r"reader stopped \(out of memory\)"):
        read_all(tabarena=tmp_path)
