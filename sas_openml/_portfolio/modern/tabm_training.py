"""Train TabM as its makers do: at a constant rate, and checked after each epoch.

Only a fit imports this, since it loads torch.
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._core.torch_loop import Adam, Trainer
from sas_openml._portfolio.modern.torch_learner import TorchNetwork
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.scaling import Rescaled

_BATCHES = 64
"""An epoch has this many where the rows allow, so that a patience in epochs suits any table."""
_BATCH_ROWS = (32, 1024)
"""A smaller batch is hardly quicker, and a larger one takes much memory for all members."""


class TabMTrainer(Trainer[Tensor]):
    """Trains a network in place. `points` are its inputs, and a batch holds positions in them."""

    def __init__(self, network: TorchNetwork, points: Floats, sample: Sample, device: str) -> None:
        super().__init__(device)
        self.network = network
        self.points = points
        self.sample = sample
        self.y = self.tensor(sample.y.astype(np.float32))

    def train(self, check: Sample, settings: Mapping[str, Any]) -> None:
        """Leave the network as it was after the epoch that did best on the `check` rows."""
        model = self.network.model
        optimiser = Adam(model.parameters(), settings["weight_decay"])
        in_chunks = Rescaled(self.network)  # Without scales, it only bounds the memory.
        least_misfit = np.inf
        best_epoch = 0
        best_weights = deepcopy(model.state_dict())
        for epoch in range(settings["most_epochs"]):
            model.train()
            for batch in self._shuffled_batches():
                self.step([optimiser], settings["learning_rate"], batch)
            model.eval()
            misfit = check.misfit(in_chunks.predict(check.X))
            if misfit < least_misfit:
                least_misfit = misfit
                best_epoch = epoch
                best_weights = deepcopy(model.state_dict())
            elif epoch - best_epoch >= settings["patience"]:
                break
        model.load_state_dict(best_weights)

    def loss(self, batch: Tensor) -> Tensor:
        """Return the mean of the members' losses. They are trained apart, and not as their mean."""
        outputs = self.network.outputs(self.points[batch.numpy()])
        targets = self.y[batch][:, None, None]
        loss = self.sample.loss
        if loss.is_for_classes:
            log_chances: Tensor = outputs.log_softmax(dim=2)
            return -log_chances.take_along_dim(targets.long(), dim=2).mean()
        errors: Tensor = outputs - targets
        if loss.objective is Objective.SQUARED:
            return (errors**2).mean()
        pinball_slopes = (errors > 0).float() - loss.quantile
        return (errors * pinball_slopes).mean()

    def _shuffled_batches(self) -> tuple[Tensor, ...]:
        n_rows = self.sample.n_rows
        batch_rows = int(np.clip(n_rows // _BATCHES, *_BATCH_ROWS))
        return torch.split(torch.randperm(n_rows), batch_rows)  # `TorchLearner` has seeded torch
