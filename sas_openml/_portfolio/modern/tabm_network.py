"""TabM (Gorishniy et al., 2025), an ensemble of perceptrons that share most of their weights."""

from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor
from sas_openml._portfolio.modern.torch_learner import TorchLearner, TorchNetwork, n_weights
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.inputs import SOFT_LIMIT, NumericInputs

_BINS = 48
"""The default of rtdl_num_embeddings, whose embeddings TabM's makers use."""
_EMBEDDING_SIZE = 16
"""Each number becomes so many inputs, so the first layer grows with this."""


class _FittedTabM(TorchNetwork):
    def outputs(self, points: Floats) -> Any:
        any_weights = next(self.model.parameters())
        rows = any_weights.new_tensor(points)  # of the weights' type, and on their device
        numbers, marks = rows.tensor_split([self.inputs.n_numbers], dim=1)
        return self.model(
            numbers if self.inputs.n_numbers else None,
            marks.long() if self.inputs.n_marks else None,
        )

    @property
    def row_seconds(self) -> float:
        # Its members share their weights, but each does its own sums.
        products: int = self.model.k * n_weights(self.model)
        return self.inputs.row_seconds + prices.MULTIPLY * products


class TabM(TorchLearner):
    """TabM on piecewise-linear embeddings (the `modern` extra)."""

    name = "tabm"
    libraries = ("torch", "tabm", "rtdl_num_embeddings")

    def train(self, inputs: NumericInputs, train: Sample, check: Sample, device: str) -> Predictor:
        from sas_openml._portfolio.modern.tabm_training import TabMTrainer

        points = inputs(train.X)
        n_outputs = max(train.n_classes, check.n_classes) if self.has_classes else 1
        model = self._untrained(inputs, points, n_outputs).to(device)
        network = _FittedTabM(inputs, model, self.has_classes, train.threads)
        TabMTrainer(network, points, train, device).train(check, self.settings)
        model.cpu()
        return network

    def _untrained(self, inputs: NumericInputs, points: Floats, n_outputs: int) -> Any:
        import tabm

        numbers = points[:, : inputs.n_numbers]
        return tabm.TabM.make(
            n_num_features=inputs.n_numbers,
            cat_cardinalities=[2] * inputs.n_marks,
            d_out=n_outputs,
            num_embeddings=_embeddings(numbers) if inputs.n_numbers else None,
            d_block=self.settings["width"],
            k=self.settings["members"],
        )


def _embeddings(numbers: Floats) -> Any:
    """Return a module that embeds each number by bins of equally many rows."""
    import torch
    from rtdl_num_embeddings import PiecewiseLinearEmbeddings

    quantiles = np.quantile(numbers, np.linspace(0, 1, _BINS + 1), axis=0)
    # A column that is constant in single precision gets one bin, over all that an input can be.
    whole_range = torch.tensor([-SOFT_LIMIT, SOFT_LIMIT]).float()
    bins = [
        edges.unique() if edges[0] < edges[-1] else whole_range
        for edges in torch.tensor(quantiles.T).float()
    ]
    return PiecewiseLinearEmbeddings(bins, _EMBEDDING_SIZE, activation=False, version="B")
