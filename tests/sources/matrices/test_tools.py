"""What evaluation tools write. In each, `a` is right on the even questions and `b` on all."""

import json
import zipfile
import zlib

import pyarrow as pa
import pytest

from sas_openml import InputError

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
                "scores": {"match": {"value": "I" if fails else grade}},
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
    assert means() == {"a": 0.625, "b": 1}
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
    assert means("output.json") == {"echo with a": 0.5, "echo with b": 1}
