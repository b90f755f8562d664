"""Model folders that earlier releases wrote. An archive is never rewritten: a format adds one."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from support.running import command

from sas_openml import InputError, SelectorRegressor

HERE = Path(__file__).parent


def stored_models():
    for path in sorted(HERE.glob("models-*.tar.xz")):
        with tarfile.open(path) as archive:
            names = [Path(name) for name in archive.getnames() if name.endswith("model.json")]
        yield from (f"{path.name.removesuffix('.tar.xz')}/{name.parent}" for name in names)


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    for path in HERE.glob("models-*.tar.xz"):
        shutil.unpack_archive(path, folder / path.name.removesuffix(".tar.xz"), filter="data")
    for path in folder.glob("models-1/*/model.json"):  # so that newer libraries are tried too
        about = json.loads(path.read_text("utf-8"))
        path.write_text(json.dumps(about | {"versions": {}}), "utf-8")
    return folder


@pytest.mark.parametrize("name", list(stored_models()))
def test_a_stored_model_answers_as_it_did_without_a_refit(name, unpacked, tmp_path, capsys):
    model = unpacked / name
    to = tmp_path / "answers.csv"
    explain = [] if "router" in model.name else ["--explain"]
    assert command("predict", model, model.parent / "new.csv", "--to", to, *explain) == 0
    assert "Refitting" not in capsys.readouterr().err
    then = pd.read_csv(f"{model}.csv")
    if name.startswith(("models-1", "models-2")) and name.endswith("sas_plus"):
        then = then.drop(columns=["similar_rows", "persona"])  # Those rows had not voted.
    pd.testing.assert_frame_equal(pd.read_csv(to)[then.columns], then, rtol=1e-5, atol=1e-6)


def test_without_probes_only_a_library_that_a_model_holds_must_be_the_same(unpacked, tmp_path):
    def under(name, library):
        folder = shutil.copytree(unpacked / "models-1" / name, tmp_path / library / name)
        about = json.loads((folder / "model.json").read_text("utf-8"))
        about["versions"] = {library: "1.0"}
        (folder / "model.json").write_text(json.dumps(about), "utf-8")
        return folder

    assert SelectorRegressor.load(under("price-imported", "torch")).learners_
    with pytest.raises(InputError, match=r"Install scikit-learn==1\.0"):
        SelectorRegressor.load(under("price-imported", "scikit-learn"))
    with pytest.warns(UserWarning, match="Refitting.*scikit-learn was 1.0"):
        SelectorRegressor.load(under("price-command", "scikit-learn"))


def test_an_old_model_is_saved_in_the_present_format_without_a_refit(unpacked, tmp_path):
    old = unpacked / "models-1"
    SelectorRegressor.load(old / "price-stacking").save(tmp_path / "model")
    assert command("predict", tmp_path / "model", old / "new.csv", "--to", tmp_path / "a.csv") == 0
    then = pd.read_csv(old / "price-stacking.csv")["prediction"].to_numpy()
    assert pd.read_csv(tmp_path / "a.csv")["prediction"].to_numpy() == pytest.approx(then)


def test_an_old_recipe_with_a_siamese_loss_is_fitted_again(unpacked, tmp_path):
    old = shutil.copytree(unpacked / "models-1/price-command", tmp_path / "old")
    about = json.loads((old / "model.json").read_text("utf-8"))
    params = {"siamese_weight": 1.0, "head_weight": 2.0, "width": 16, "steps": 5}
    about["recipe"]["settings"]["selector"] |= {"name": "sas_plus", "params": params}
    (old / "model.json").write_text(json.dumps(about), "utf-8")
    assert command("fit", old, "--to", tmp_path / "new") == 0
    assert SelectorRegressor.load(tmp_path / "new").selector_.width == 16


def test_an_old_router_is_fitted_again_from_its_rows(unpacked, tmp_path):
    old = unpacked / "models-2"
    to = tmp_path / "answers.csv"
    assert command("fit", old / "router", "--to", tmp_path / "new") == 0
    assert command("predict", tmp_path / "new", old / "new.csv", "--to", to) == 0
    then = pd.read_csv(old / "router.csv")["algorithm"]
    assert pd.read_csv(to)["algorithm"].tolist() == then.tolist()
