import os
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import settings

# Set before any import: openml makes folders and reads the user's key when it is imported.
_HOME = tempfile.TemporaryDirectory(prefix="sas-openml-tests-")
os.environ["OPENML_CACHE_DIR"] = f"{_HOME.name}/openml"
os.environ["XDG_CONFIG_HOME"] = f"{_HOME.name}/config"
os.environ["SAS_OPENML_CACHE"] = f"{_HOME.name}/cache"
os.environ.pop("OPENML_API_KEY", None)
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

pytest_plugins = ["support.job", "support.shortcuts", "support.warm_workers"]

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which is kept beside the checkout and not in it."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data is not beside this checkout")
    return folder


@pytest.fixture
def make_run(tmp_path):
    """Write a `SyntheticRun`. Its datasets may be given as a number."""
    from support.synthetic_run import SyntheticRun, numbered

    numbers = count()

    def make(datasets, skills, **options):
        names = numbered(datasets) if isinstance(datasets, int) else datasets
        return SyntheticRun(names, skills, **options).write(tmp_path / f"run{next(numbers)}")

    return make
