"""Whole runs on evaluation tools' logs, and logs that the tools write only rarely.

In the made-up ones, `a` is right on the even questions and `b` on all.
"""

import json
import re
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa
import pytest
from support.running import command

from sas_openml import InputError

MISREAD = Path(__file__).parents[2] / "misread"
N = 40
DATE = "2026-01-02T03-04-05.678901"


def question(n):
    return f"How would you best describe the number {n}?"


def is_right(model, n):
    return model == "b" or n % 2 == 0


@pytest.fixture
def means(judged, tmp_path):
    def means(path="logs", column="score", **settings):
        table = judged(log=tmp_path / path, folds=2, **settings).table
        assert table.groupby("method")["n_test"].sum().nunique() == 1
        rows = table[table["kind"] == "learner"].assign(total=table[column] * table["n_test"])
        totals = rows.groupby("method")[["total", "n_test"]].sum()
        return (totals["total"] / totals["n_test"]).round(6).to_dict()

    return means


def write_harness(folder, model):
    folder.mkdir(parents=True)
    directions = {"quiz": {"exact_match": True, "edits": False}}
    about = {"model_name": model, "higher_is_better": directions}
    (folder / f"results_{DATE}.json").write_text(json.dumps(about))
    lines = [
        {
            "doc_id": n,
            "doc": {"stem": question(n), "answer": n},
            "arguments": {"gen_args_0": {"arg_0": f"<{model}> {question(n)}"}},
            "filter": name,
            "metrics": ["exact_match", "edits"],
            "exact_match": float(name == "loose" or is_right(model, n)),
            "edits": 3 if model == "a" else 5,
        }
        for name in ("strict", "loose")
        for n in range(N)
    ]
    (folder / f"samples_quiz_{DATE}.jsonl").write_text("\n".join(map(json.dumps, lines)))


def test_lm_evaluation_harness(tmp_path, means):
    for model in "ab":
        write_harness(tmp_path / "logs" / f"folder of {model}", model)
    assert means() == {"a": 0.5, "b": 1}
    assert means(columns="score=exact_match/loose") == {"a": 1, "b": 1}
    assert means(column="cost", columns="score=edits") == {"a": 3, "b": 5}
    with pytest.raises(InputError, match="'quiz' has no 'acc'"):
        means(columns="score=acc")
    (tmp_path / f"logs/folder of a/results_{DATE}.json").unlink()
    with pytest.raises(InputError, match="names its model"):
        means()


def inspect_samples(model):
    for n in range(N):
        for epoch in (1, 2):
            grade = "C" if is_right(model, n) else "PN"[epoch - 1]
            fails = (model, n, epoch) == ("b", 0, 2)
            yield {
                "id": n,
                "epoch": epoch,
                "input": [{"role": "user", "content": "attachment://1"}] if n % 3 else question(n),
                "attachments": {"1": question(n)},
                "scores": {"match": {"value": grade}} if not fails else {},
                "error": {"message": "timed out"} if fails else None,
                "model_usage": {model: {"total_cost": 0.25}, "judge": {"total_cost": 9}},
            }


def write_zstd(archive, name, content):
    """Python cannot write such a member yet, so it is stored packed and then labelled."""
    archive.writestr(name, pa.compress(content, "zstd", asbytes=True))
    info = archive.getinfo(name)
    info.compress_type, info.file_size, info.CRC = 93, len(content), zlib.crc32(content)


@pytest.mark.parametrize("write", [zipfile.ZipFile.writestr, write_zstd])
def test_inspect(tmp_path, means, write):
    (folder := tmp_path / "logs").mkdir()
    log = {"eval": {"task": "quiz", "model": "a"}, "samples": list(inspect_samples("a"))}
    (folder / "a.json").write_text(json.dumps(log))
    (folder / "logs.json").write_text("{}")
    with zipfile.ZipFile(folder / "b.eval", "w") as archive:
        write(archive, "header.json", json.dumps({"eval": {"task": "quiz", "model": "b"}}).encode())
        for one in inspect_samples("b"):
            name = f"samples/{one['id']}_epoch_{one['epoch']}.json"
            write(archive, name, json.dumps(one).encode())
    assert means() == {"a": 0.625, "b": 1 - 0.5 / N}
    assert means(failures="skip") == {"a": 0.625, "b": 1}
    assert means(column="price") == {"a": 0.25, "b": 0.25}
    (folder / "b.eval").write_text("cut short")
    with pytest.raises(InputError, match=r"b\.eval cannot be read"):
        means()


def test_promptfoo(tmp_path, means):
    rows = [
        {
            "provider": {"id": "echo", "label": ""},
            "prompt": {"label": label, "raw": f"{label}: {question(n)}"},
            "promptIdx": "ab".index(label),
            "vars": {"ask": question(n), "expected": n},
            "score": int(right := is_right(label, n)),
            "success": right,
            "error": None if right else "Expected output to contain the number",
            "gradingResult": {"pass": right},
        }
        for label in "ab"
        for n in range(N)
    ]
    for row in rows[-2:]:
        row |= {"score": 0, "error": "API error: 500", "gradingResult": None}
    found = {"prompts": [{"raw": "{{ask}}"}], "results": rows, "stats": {}}
    (tmp_path / "output.json").write_text(json.dumps({"results": found}))
    assert means("output.json") == {"echo with a": 0.5, "echo with b": 1 - 2 / N}
    assert means("output.json", failures="skip") == {"echo with a": 0.5, "echo with b": 1}


@pytest.mark.parametrize(
    ("folder", "column", "expected"),
    [
        ("last_word", "cost", {"lab/good": 0.926, "lab/poor": 4.098}),
        ("filters_old", "score", {"lab/terse": 0.6, "lab/chatty": 0.2}),
        (
            "checkpoints",
            "score",
            {
                "lab/base (revision=step1000)": 0.2,
                "lab/base (revision=step90000)": 0.9,
                "lab/other": 0.7,
            },
        ),
    ],
)
def test_harness_logs_that_were_misread(means, folder, column, expected):
    assert means(MISREAD / folder, column) == pytest.approx(expected, abs=0.001)


def test_reasoning_efforts_can_be_picked_by_name(means):
    low = "acme/thinker (reasoning_effort=low)"
    high = "acme/thinker (reasoning_effort=high)"
    assert means(MISREAD / "efforts") == {low: 0.3, high: 0.9, "acme/plain": 0.7}
    prices = means(MISREAD / "efforts", "price", portfolio=f"{low},{high}")
    assert prices == {low: 0.001, high: 0.009}


def test_an_old_log_has_its_second_filter_too(means):
    found = means(MISREAD / "filters_old", columns="score=flexible-extract")
    assert found == {"lab/terse": 0.65, "lab/chatty": 0.85}


def write_inspect(folder, name, model="m", task="quiz", scorer="match", ids=range(N), **about):
    samples = [{"id": n, "input": question(n), "scores": {scorer: {"value": "C"}}} for n in ids]
    log = {"eval": {"task": task, "model": model, **about}, "samples": samples}
    (folder / f"{name}.json").write_text(json.dumps(log))


@pytest.fixture
def fetch(capsys):
    """Return all that `fetch` prints about a log, once it has ended with this status."""

    def fetch(path, status=0):
        assert command("fetch", "--log", path) == status
        printed = capsys.readouterr()
        return printed.out + printed.err

    return fetch


def algorithms(shown):
    (listed,) = re.findall(r"^  algorithms \(\d+\): (.*)", shown, re.M)
    return set(re.findall("'(.*?)'", listed))


def test_settings_that_differ_only_between_tasks_or_their_parts_split_nothing(tmp_path, fetch):
    for effort in ("low", "high"):
        for task, tokens in (("quiz", 10), ("essay", 900)):
            config = {"reasoning_effort": effort, "max_tokens": tokens}
            write_inspect(tmp_path, effort + task, task=task, model_generate_config=config)
    write_inspect(tmp_path, "maths", "n", ids=range(20), task_args={"subject": "maths"})
    write_inspect(tmp_path, "law", "n", ids=range(20, N), task_args={"subject": "law"})
    assert algorithms(fetch(tmp_path)) == {
        "m (reasoning_effort=low)",
        "m (reasoning_effort=high)",
        "n",
    }


@pytest.mark.parametrize(
    "about",
    [
        lambda secret: {"model_args": {"unheard_of": secret}},
        lambda secret: {"model_args": {"client": {"headers": [f"X-Key: {secret}"]}}},
        lambda secret: {"model_base_url": f"https://user:{secret}@example.org"},
        lambda secret: {"model": f"https://user:{secret}@example.org/v1"},
        lambda secret: {"model": f"webhook:https://example.org/?user=a@b&key={secret}"},
        lambda secret: {"model": f"exec:python ask.py --key {secret}"},
    ],
)
def test_no_secret_gets_into_a_name(tmp_path, fetch, about):
    write_inspect(tmp_path, "first", **about("hunter1"))
    write_inspect(tmp_path, "second", **about("hunter2"))
    shown = fetch(tmp_path)
    assert len(algorithms(shown)) == 2
    assert "hunter" not in shown
    assert "is the run of first.json.\n" in shown


def test_many_settings_make_a_short_name(tmp_path, fetch):
    for last in (1, 2):
        biases = dict.fromkeys("abcdefgh", 1) | {"z": last}
        write_inspect(tmp_path, f"biased{last}", model_args=biases)
    write_inspect(tmp_path, "plain")
    names = sorted(algorithms(fetch(tmp_path)))
    assert [name.partition("#")[0] for name in names] == ["m", *["m (a=1 b=1 c=1 others="] * 2]


def test_runs_with_different_scorers_are_not_compared(tmp_path, fetch):
    write_inspect(tmp_path, "a", "a", scorer="strict")
    write_inspect(tmp_path, "b", "b", scorer="lenient")
    assert "'strict/mean' in a.json, and by 'lenient/mean' in b" in fetch(tmp_path, 2)


def test_a_model_whose_every_call_failed_is_kept(tmp_path, judged):
    (folder := tmp_path / "logs").mkdir()
    write_inspect(folder, "a", "a")
    samples = [{"id": n, "input": question(n), "error": {"message": "refused"}} for n in range(N)]
    log = {"eval": {"task": "quiz", "model": "b"}, "samples": samples}
    (folder / "b.json").write_text(json.dumps(log))
    matrix = judged(log=folder, folds=2).matrix("logs")
    assert matrix.algorithms == ("a", "b")
    assert sum(len(fold.test.costs) for fold in matrix.scenarios()) == N
    assert f"{N} calls failed, and count as the worst result, 0." in matrix.origin.notes
    for fold in matrix.scenarios():
        assert fold.measure.score(fold.test.costs).tolist() == [[1, 0]] * len(fold.test.X)


@pytest.mark.parametrize("name", ["deep.json", "deep.eval", f"samples_deep_{DATE}.jsonl"])
def test_deep_json_is_refused(tmp_path, fetch, name):
    deep = "[" * 100_000 + "]" * 100_000
    (tmp_path / f"results_{DATE}.json").write_text('{"model_name": "a"}')
    (tmp_path / name).write_text(deep)
    if name.endswith(".eval"):
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr("header.json", deep)
    assert f"{name} is nested too deeply" in fetch(tmp_path, 2)


@pytest.mark.parametrize("write", [zipfile.ZipFile.writestr, write_zstd])
@pytest.mark.parametrize(
    ("sizes", "message"),
    [
        ([3_000_000_000], "header.json has more than the limit of 250,000,000 bytes"),
        ([200_000_000] * 9, "unpacks to more than 250,000,000 bytes"),
        ([10], "cannot be read"),  # It holds more than it says.
    ],
)
def test_an_archive_is_held_to_its_stated_size(tmp_path, fetch, write, sizes, message):
    with zipfile.ZipFile(tmp_path / "big.eval", "w", zipfile.ZIP_DEFLATED) as archive:
        for at, size in enumerate(sizes):
            name = f"samples/{at}.json" if at else "header.json"
            write(archive, name, b'{"eval": {"task": "quiz", "model": "a"}}')
            archive.getinfo(name).file_size = size
    assert message in fetch(tmp_path, 2)


def test_an_archive_of_countless_empty_lists_is_refused(tmp_path, fetch):
    with zipfile.ZipFile(tmp_path / "lists.eval", "w") as archive:
        write_zstd(archive, "header.json", b"[" + b"[]," * 5_000_000 + b"1]")
    assert "limit of 10,000,000 values" in fetch(tmp_path, 2)


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("out.json", "{", "it cannot be read (JSONDecodeError"),
        ("log.eval", "no archive", "it cannot be read (BadZipFile"),
        ("samples_quiz_2026-03-01T10-00-00.jsonl", "{}", "only results_2026"),
    ],
)
def test_an_error_names_its_file_once(tmp_path, fetch, name, content, said):
    file = tmp_path / name
    file.write_text(content)
    assert fetch(file, 2).startswith(f"sas-openml: error: {file}: {said}")
    assert fetch(tmp_path, 2).startswith(f"sas-openml: error: {tmp_path}: {name}")
