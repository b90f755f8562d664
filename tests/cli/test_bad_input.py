import pytest
from support.problems import curved_table
from support.running import command

TABLE = "--table t.csv --target y"


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    curved_table().to_csv("t.csv", index=False)

    def message(line):
        assert command(*line.split()) == 2
        assert not list(tmp_path.rglob("workers.log")), "training had begun"
        return capsys.readouterr().err

    return message


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("run", "has no data"),
        ("run dmeo", "Did you mean 'demo'?"),
        ("run t.csv", "--table t.csv --target"),
        ("run absent.yaml", "absent.yaml"),
        ("run thesis", "has no data"),
        ("run --table absent.csv --target y", "absent.csv"),
        ("run --table t.csv --target kindd", "Did you mean 'kind'?"),
        ("run --table t.csv", "--target"),
        ("run --target y", "no --table"),
        (f"run {TABLE} --target a --target b", "1 tables and 3 targets"),
        (f"run {TABLE} --selectors sas_pluss", "Did you mean 'sas_plus'?"),
        (f"run {TABLE} --selectors knn,knn", "listed twice"),
        ("run --predictions t.csv --selectors single_best_all_rows", "a task or a table"),
        (f"run {TABLE} --portfolio catbost", "Did you mean 'catboost'?"),
        (f"run {TABLE} --portfolio sklearn.svm.SVC", "is a classifier"),
        (f"run {TABLE} --protocol crosfit", "crossfit"),
        (f"run {TABLE} --folds 0", "folds"),
        (f"run {TABLE} --folds 500", "too few rows"),
        (f"run {TABLE} --jobs many", "jobs"),
        (f"run {TABLE} --timeout -1", "timeout"),
        (f"run {TABLE} --protocol holdout --learner-rows 9000", "learner_rows"),
        (f"run {TABLE} --scheduler sge", "local, dask, slurm"),
        (f"run {TABLE} --out t.csv", "--out"),
        ("run --task seven", "tasks"),
        ("status .", "not a run folder"),
        ("report .", "not a run folder"),
    ],
)
def test_a_bad_command_is_refused_with_its_cause(refusal, line, said):
    assert said in refusal(line)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("selctors: [sas]", "Did you mean 'selectors'?"),
        ("tuning: {budgit: 3}", "Did you mean 'budget'?"),
        ("selectors: [{name: knn, params: {kk: 3}}]", "Did you mean 'k'?"),
        ("selectors: [{name: sas, params: {k: -3}}]", "k"),
        ("selectors: [{name: knn, label: oracle}]", "fixed references"),
        ("portfolio: [{name: lasso, params: {alpah: 1}}]", "Did you mean 'alpha'?"),
        ("portfolio: [{name: lightgbm, params: {num_leafs: 9}}]", "Did you mean 'num_leaves'?"),
        ("control: average", "is a combiner"),
    ],
)
def test_a_bad_experiment_file_is_refused_with_its_cause(refusal, tmp_path, line, said):
    (tmp_path / "e.yaml").write_text(f"tables: [{{path: t.csv, target: y}}]\n{line}\n")
    assert said in refusal("run e.yaml")
