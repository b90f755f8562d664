"""Fit and predict one fold. Arguments: a folder with its Parquet files, and settings as JSON."""

import json
import sys
import time
from pathlib import Path

import pandas as pd

from sas_openml import SelectorRegressor


def main(folder: Path, settings: str) -> None:
    train, target, test = (
        pd.read_parquet(folder / f"{name}.parquet") for name in ("train", "target", "test")
    )
    start = time.perf_counter()
    model = SelectorRegressor(**json.loads(settings)).fit(train, target.iloc[:, 0])
    fitted = time.perf_counter()
    result = {
        "predictions": model.predict(test).tolist(),
        "models_count": len(model.learners_),
        "training_duration": fitted - start,
        "predict_duration": time.perf_counter() - fitted,
    }
    (folder / "result.json").write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
