"""The side that AMLB imports. It hands one fold to `exec.py`, which has its own Python."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

HERE = Path(__file__).parent
PYTHON = HERE / "venv" / "bin" / "python"


def setup(*args: Any, **kwargs: Any) -> None:
    subprocess.run(["bash", HERE / "setup.sh"], check=True)


def run(dataset: Any, config: Any) -> dict[str, Any]:
    from amlb.results import save_predictions

    if config.type != "regression":
        raise ValueError(f"SelectorRegressor does regression, and this task is {config.type}.")
    # AMLB keeps keys that start with an underscore for itself.
    params = {k: v for k, v in dict(config.framework_params).items() if not k.startswith("_")}
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        dataset.train.X.to_parquet(folder / "train.parquet")
        dataset.train.y.to_parquet(folder / "target.parquet")
        dataset.test.X.to_parquet(folder / "test.parquet")
        settings = json.dumps({"random_state": config.seed, **params}, default=dict)
        subprocess.run([PYTHON, HERE / "exec.py", folder, settings], check=True)
        result: dict[str, Any] = json.loads((folder / "result.json").read_bytes())
    save_predictions(
        dataset=dataset,
        output_file=config.output_predictions_file,
        predictions=result.pop("predictions"),
        truth=dataset.test.y.to_numpy().ravel(),
    )
    return result
