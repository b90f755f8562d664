"""RealMLP (Holzmüller et al., 2024, "Better by Default"), which pytabkit builds and trains."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor
from sas_openml._portfolio.modern.torch_learner import TorchLearner, TorchNetwork, n_weights
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.inputs import NumericInputs
from sas_openml._portfolio.strong.scaling import CHUNK_ROWS


class _FittedRealMlp(TorchNetwork):
    def outputs(self, points: Floats) -> Any:
        # The package's own `predict` first builds a trainer, which costs as much as 2,000 rows do.
        network = self.model.alg_interface_.model
        dataset = self.model.x_converter_.transform(pd.DataFrame(points))
        (batch,) = network.get_predict_dataloader(dataset)
        return network.predict_step(batch, 0).swapaxes(0, 1)

    @property
    def row_seconds(self) -> float:
        network = self.model.alg_interface_.model
        return self.inputs.row_seconds + 2 * prices.MULTIPLY * n_weights(network)


class RealMlp(TorchLearner):
    """RealMLP with its tuned defaults (the `modern` extra)."""

    name = "realmlp"
    libraries = ("torch", "pytabkit", "pytorch_lightning")

    def train(self, inputs: NumericInputs, train: Sample, check: Sample, device: str) -> Predictor:
        from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

        parameters = self.settings | _loss_parameters(train.loss)
        parameters |= {
            "device": device,
            "predict_batch_size": CHUNK_ROWS,  # so that `outputs` always gets a single batch
            "random_state": train.seed % 2**31,
            "n_threads": train.threads,
        }
        model_class = RealMLP_TD_Classifier if self.has_classes else RealMLP_TD_Regressor
        model = model_class(**parameters)
        is_mark = np.repeat([False, True], [inputs.n_numbers, inputs.n_marks])
        with _as_interactive_job():
            model.fit(inputs(train.X), train.y, inputs(check.X), check.y, cat_indicator=is_mark)
        model.to("cpu")
        return _FittedRealMlp(inputs, model, self.has_classes, train.threads)


def _loss_parameters(loss: Loss) -> dict[str, Any]:
    """Return the parameters by which pytabkit fits a loss, and picks its best epoch by it."""
    if loss.is_for_classes:  # its makers advise against smoothing labels for log loss
        return {"val_metric_name": "cross_entropy", "use_ls": False}
    if loss.objective is Objective.SQUARED:
        return {}
    metric = f"pinball({loss.quantile})"
    return {"train_metric_name": metric, "val_metric_name": metric}


@contextmanager
def _as_interactive_job() -> Iterator[None]:
    """Keep Lightning from taking a SLURM job's other tasks for parts of this fit.

    pytabkit gives no way to its trainer's options, but Lightning ignores SLURM in a job of this
    name. Afterwards the whole environment is as before, since Lightning sets variables of its own.
    """
    before = os.environ.copy()
    os.environ["SLURM_JOB_NAME"] = "interactive"
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
