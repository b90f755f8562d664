"""A network for classes, on the inputs and on learned sine waves of each number."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from sas_openml._core.arrays import Floats
from sas_openml._portfolio.classifiers.base import StrongClassifier, count_classes
from sas_openml._portfolio.learner import Model, Sample
from sas_openml._portfolio.strong.inputs import Inputs

_WAVES = 4
_BATCH = 128
_CHECKS = 25
_DROPOUT = 0.1


@dataclass(frozen=True, eq=False)
class _Weights:
    """Predicts without torch."""

    inputs: Inputs
    arrays: list[Floats]

    def predict(self, X: Floats) -> Floats:
        logits = _forward(self.arrays, self.inputs(X), np, lambda h: h * expit(h))
        return np.asarray(softmax(logits, axis=1))


def _forward(arrays: list[Any], x: Any, library: Any, activation: Any) -> Any:
    rates, phases, *layers = arrays
    waves = library.sin(x[:, : len(rates), None] * rates + phases).reshape(len(x), -1)
    hidden = library.hstack([x, waves / 2])
    for weight, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        hidden = activation(hidden @ weight + bias)
    return hidden @ layers[-2] + layers[-1]


class TabularNetwork(StrongClassifier):
    def fit_scaled(self, sample: Sample, **settings: Any) -> Model:
        import torch

        inputs, random = Inputs.learn(sample, 32), np.random.default_rng(sample.seed)
        train, check = sample.stopping_split()
        X, y = torch.tensor(inputs(train.X), dtype=torch.float32), torch.tensor(train.y).long()
        waves = (len(inputs.numbers), _WAVES)
        start: list[Floats] = [random.normal(0, 1.5, waves), random.uniform(0, 2 * np.pi, waves)]
        sizes = [X.shape[1] + waves[0] * _WAVES, *[settings["width"]] * settings["layers"]]
        for before, after in zip(sizes, [*sizes[1:], count_classes(sample)], strict=True):
            start += [random.normal(0, max(before, 1) ** -0.5, (before, after)), np.zeros(after)]
        weights = [torch.tensor(array, dtype=torch.float32, requires_grad=True) for array in start]
        steps = int(
            np.clip(settings["epochs"] * len(y) / _BATCH, 100, max(100, settings["most_steps"]))
        )
        rate, decay = settings["learning_rate"], settings["weight_decay"]
        optimiser = torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps)
        generator = torch.Generator().manual_seed(sample.seed)

        def dropped(hidden: Any) -> Any:
            kept = torch.rand(hidden.shape, generator=generator) > _DROPOUT
            return torch.nn.functional.silu(hidden) * kept / (1 - _DROPOUT)

        best: tuple[float, Model] = np.inf, _Weights(inputs, start)
        for step in range(1, steps + 1):
            rows = torch.randint(len(y), (_BATCH,), generator=generator)
            optimiser.zero_grad()
            logits = _forward(weights, X[rows], torch, dropped)
            torch.nn.functional.cross_entropy(logits, y[rows], label_smoothing=0.01).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            schedule.step()
            if (steps - step) % (steps // _CHECKS) == 0:
                model = _Weights(inputs, [weight.detach().numpy().copy() for weight in weights])
                cost = sample.loss.costs(check.y, model.predict(check.X)).mean()
                best = (cost, model) if cost < best[0] else best
        return best[1]
