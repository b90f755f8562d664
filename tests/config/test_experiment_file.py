import shutil
from pathlib import Path

import pytest

from sas_openml import Experiment, InputError

TEXT = """\
tables:
  - path: data/houses.csv
    target: no
max_rows: 20000
portfolio: [lasso, sgd]
selectors:
  - name: sas
    params: {Rate: 1e-5, k: 010}
slurm: {walltime: 2:00:00}
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "e.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Experiment.from_yaml(path)

    return read


SPELLINGS = {
    "clean": TEXT,
    "byte-order mark and Windows line ends": "\ufeff" + TEXT.replace("\n", "\r\n"),
    "UTF-16": TEXT.encode("utf-16"),
    "no-break spaces": TEXT.replace(" ", "\u00a0"),
    "key in other words": TEXT.replace("max_rows", "Max-Rows").replace("target", "Target"),
    "quoted number": TEXT.replace("20000", "'20000'"),
    "number with an exponent": TEXT.replace("20000", "2e4"),
    "list as text": TEXT.replace("[lasso, sgd]", "lasso, sgd"),
    "one table without a dash": TEXT.replace("  - path", "    path"),
    "a run's own copy": TEXT + "versions: {numpy: 2.0}\n",
}


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_file_as_people_save_it(read, tmp_path, content):
    assert read(content) == Experiment(
        tables={"path": tmp_path / "data" / "houses.csv", "target": "no"},
        max_rows=20_000,
        portfolio=["lasso", "sgd"],
        selectors={"name": "sas", "params": {"Rate": 0.00001, "k": 10}},
        slurm={"walltime": "2:00:00"},
    )


def test_paths_start_at_the_file(read, tmp_path):
    experiment = read("predictions: [p.csv, {path: q.csv}]\naslib: s\nout: o\ntables: demo:credit")
    paths = [*(source.path for source in experiment.predictions), *experiment.aslib, experiment.out]
    assert paths == [tmp_path / name for name in ("p.csv", "q.csv", "s", "o")]
    assert str(experiment.tables[0].path) == "demo:credit"


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_stored_runs_file_keeps_the_defaults_of_its_day(tmp_path, name):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored" / f"{name}.zip", tmp_path)
    (file,) = tmp_path.rglob("experiment.yaml")
    experiment = Experiment.from_yaml(file)
    assert (experiment.loss, experiment.feature_costs) == ("absolute", False)


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{level + 1}: &a{level + 1} [{f'*a{level},' * 9}]\n" for level in range(12)
)
FAULTS = {
    "'key: value' lines": "",
    "unknown key 'max_row'. Did you mean 'max_rows'": TEXT.replace("max_rows", "max_row"),
    "Did you mean 'target'": TEXT.replace("target", "traget"),
    "line 10 repeats the key 'max_rows'": TEXT + "max_rows: 5\n",
    "'max_rows' is given twice": TEXT + "max-rows: 5\n",
    "line 2: .*Indent with spaces": TEXT.replace("  - path", "\t- path"),
    "max_rows: .*'20,000'": TEXT.replace("20000", "20,000"),
    "'klingon' is unknown": TEXT.replace("target: no", "encoding: klingon"),
    "not plain UTF-8": "# Größe\n".encode("cp1252"),
    "line 1: not valid YAML": "seed: !!python/name:len",
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(read, message):
    with pytest.raises(InputError, match=rf"e\.yaml.*{message}"):
        read(FAULTS[message])


TOO_LARGE = {
    "bytes": TEXT + "#" * 10**6,
    "values": f"tasks: [{'1,' * 200_001}",
    "values by alias": ALIAS_BOMB,
    "characters by alias": f"server: &a {'x' * 40_000}\ntasks: [{'*a, ' * 30}]",
    "levels": "a: " + "[" * 1000,
    "levels by alias": f"a: &a {'[' * 30}{']' * 30}\nb: {'[' * 30}*a{']' * 30}",
    "a cycle": "a: &a [*a]",
}


@pytest.mark.parametrize("content", TOO_LARGE.values(), ids=TOO_LARGE)
def test_a_file_past_a_limit_is_refused(read, content):
    with pytest.raises(InputError, match=r"e\.yaml: it has over 1 MB"):
        read(content)
