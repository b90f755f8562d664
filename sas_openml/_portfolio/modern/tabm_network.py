"""TabM (Gorishniy et al., 2025), an ensemble of perceptrons that share most of their weights."""

from copy import deepcopy
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Loss, Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Predictor
from sas_openml._portfolio.modern.torch_learner import TorchLearner, TorchNetwork, n_weights
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.inputs import SOFT_LIMIT, NumericInputs
from sas_openml._portfolio.strong.scaling import Rescaled

_BINS = 48
"""The default of rtdl_num_embeddings, whose embeddings TabM's makers use."""
_EMBEDDING_SIZE = 16
"""Each number becomes so many inputs, so the first layer grows with this."""
_BATCHES = 64
"""An epoch has this many where the rows allow, so that a patience in epochs suits any table."""
_BATCH_ROWS = (32, 1024)
"""A smaller batch is hardly quicker, and a larger one takes much memory for all members."""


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
        points = inputs(train.X)
        n_outputs = max(train.n_classes, check.n_classes) if self.has_classes else 1
        model = self._untrained(inputs, points, n_outputs).to(device)
        network = _FittedTabM(inputs, model, self.has_classes, train.threads)
        self._train_until_stopped(network, points, train, check, device)
        model.cpu()
        model.zero_grad()  # or the gradients would be stored with it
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

    def _train_until_stopped(
        self, network: _FittedTabM, points: Floats, train: Sample, check: Sample, device: str
    ) -> None:
        """Train the network in place, and leave it as it was after its best epoch.

        This loop stays apart from `strong.adamw`, which knows the gradient of one NumPy network
        only. The package gives a torch module without a trainer, and TabM is here to be compared
        as its makers train it: at a constant rate, checked after each epoch, and on any device.
        """
        import torch

        settings = self.settings
        model = network.model
        optimiser = torch.optim.AdamW(
            model.parameters(),
            lr=settings["learning_rate"],
            weight_decay=settings["weight_decay"],
            fused=True,
        )
        y = torch.tensor(train.y).float().to(device)
        batch_rows = int(np.clip(train.n_rows // _BATCHES, *_BATCH_ROWS))
        in_chunks = Rescaled(network)
        least_misfit = np.inf
        best_epoch = 0
        best_weights = deepcopy(model.state_dict())
        for epoch in range(settings["most_epochs"]):
            model.train()
            for batch in torch.split(torch.randperm(train.n_rows), batch_rows):
                optimiser.zero_grad()
                outputs = network.outputs(points[batch.numpy()])
                _losses(outputs, y[batch], train.loss).mean().backward()
                optimiser.step()
            model.eval()
            misfit = check.misfit(in_chunks.predict(check.X))
            if misfit < least_misfit:
                least_misfit = misfit
                best_epoch = epoch
                best_weights = deepcopy(model.state_dict())
            elif epoch - best_epoch >= settings["patience"]:
                break
        model.load_state_dict(best_weights)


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


def _losses(outputs: Any, y: Any, loss: Loss) -> Any:
    """Return each member's loss on each row. The members are trained apart, and not their mean."""
    targets = y[:, None, None]
    if loss.is_for_classes:
        return -outputs.log_softmax(dim=2).take_along_dim(targets.long(), dim=2)
    errors = outputs - targets
    if loss.objective is Objective.SQUARED:
        return errors**2
    pinball_slopes = (errors > 0).float() - loss.quantile
    return errors * pinball_slopes
