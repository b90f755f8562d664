"""What RealMLP and TabM share: a device, a seed and threads for torch, and their inputs."""

import re
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.learner import Predictor
from sas_openml._portfolio.sample import Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.inputs import NumericInputs

_DEVICES = re.compile(r"auto|cpu|mps|cuda(:\d+)?")
_MOST_LABELS = 100
"""Rarer labels get no input of their own, so that a column of ids cannot make a network huge."""


@dataclass(frozen=True, eq=False)
class TorchNetwork(ABC):
    """A fitted network, which answers by the mean of its members."""

    inputs: NumericInputs
    model: Any
    has_classes: bool
    threads: int

    @abstractmethod
    def outputs(self, points: Floats) -> Any:
        """Map the `inputs` of some rows to a tensor of shape (rows, members, outputs)."""

    @property
    @abstractmethod
    def row_seconds(self) -> float:
        """The estimated CPU time of one answer."""

    def predict(self, X: Floats) -> Floats:
        import torch

        with _torch_threads(self.threads), torch.no_grad():
            outputs = self.outputs(self.inputs(X))
        answers = outputs.softmax(dim=2) if self.has_classes else outputs[..., 0]
        return np.asarray(answers.mean(dim=1).cpu())


class TorchLearner(StrongLearner):
    """A network that trains on its `device`, and answers on the CPU."""

    @abstractmethod
    def train(self, inputs: NumericInputs, train: Sample, check: Sample, device: str) -> Predictor:
        """Return the network of the epoch that does best on the `check` rows."""

    def fault_of(self, key: str, value: Any) -> str | None:
        if key != "device":
            return super().fault_of(key, value)
        return None if _DEVICES.fullmatch(str(value)) else "must be auto, cpu, mps, cuda or cuda:N"

    def fit_scaled(self, sample: Sample) -> Predictor:
        import torch

        device = self.settings["device"]
        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        train, check = sample.stopping_split()
        inputs = NumericInputs.learn(train, _MOST_LABELS)
        with (
            _torch_threads(sample.threads),
            torch.random.fork_rng([]),  # the packages draw from torch's global generator
            torch.enable_grad(),
            warnings.catch_warnings(action="ignore"),
        ):
            torch.manual_seed(sample.seed)
            return self.train(inputs, train, check, device)


def n_weights(network: Any) -> int:
    """Return how many weights a torch module has."""
    return sum(weights.numel() for weights in network.parameters())


@contextmanager
def _torch_threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
