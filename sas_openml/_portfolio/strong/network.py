"""A perceptron on periodic embeddings of the numbers. It trains in torch and answers in NumPy."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import expit, softmax

from sas_openml._core.arrays import Floats
from sas_openml._core.loss import Objective
from sas_openml._portfolio import prices
from sas_openml._portfolio.learner import Mean, Parts, Predictor, Refitted, Sample
from sas_openml._portfolio.strong.base import StrongLearner
from sas_openml._portfolio.strong.linear import NumericInputs

_QUANTILES = 33
_MOST_WAVES = 192
_MOST_WHITENED = 500
_CLASS_WAVES = 4
_CLASS_BATCH = 128
_DROPOUT = 0.1
_CHECKS = 25
_PATIENCE = 7
_TOLERANCE = 1.005
"""A later check that is about as good wins: it has had smaller steps."""


@dataclass(frozen=True, eq=False)
class _Views:
    """Gives the numbers as ranks, then decorrelated, then as `inputs` has them with the labels."""

    inputs: NumericInputs
    ranks: list[tuple[Floats, Floats]]
    basis: Floats

    @classmethod
    def learn(cls, sample: Sample) -> Self:
        inputs = NumericInputs.learn(sample, 200)
        numbers, ranks = inputs(sample.X)[:, : len(inputs.numbers)], []
        for quantiles in np.quantile(numbers, np.linspace(0, 1, _QUANTILES), axis=0).T:
            values, counts = np.unique(quantiles, return_counts=True)
            ranks.append((values, 3.5 * ((counts.cumsum() - counts / 2) / _QUANTILES - 0.5)))
        # Gradients are slow to find small differences between correlated columns: magnify those.
        centred = (numbers - numbers.mean(axis=0))[:, :_MOST_WHITENED]
        variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
        floor = max(10 / len(centred), 1e-3)
        return cls(inputs, ranks, axes * (variances + floor) ** -0.5 / (1 + 10 * variances))

    def __call__(self, X: Floats) -> Floats:
        plain = self.inputs(X)
        ranked = [np.interp(plain[:, at], *knots) for at, knots in enumerate(self.ranks)]
        return np.column_stack([*ranked, plain[:, : len(self.basis)] @ self.basis, plain])


@dataclass(frozen=True, eq=False)
class _NumberNetwork:
    views: _Views
    weights: list[Floats]

    def predict(self, X: Floats) -> Floats:
        return np.asarray(_forward(self.weights, self.views(X), np.sin, lambda h: h * expit(h)))

    @property
    def row_seconds(self) -> float:
        waves = 3 * prices.CELL * 5 * self.weights[1].size
        return self.views.inputs.row_seconds + waves + prices.of_layers(self.weights[5:])


@dataclass(frozen=True, eq=False)
class _ClassNetwork:
    inputs: NumericInputs
    arrays: list[Floats]

    def predict(self, X: Floats) -> Floats:
        logits = _logits(self.arrays, self.inputs(X), np, lambda h: h * expit(h))
        return np.asarray(softmax(logits, axis=1))

    @property
    def row_seconds(self) -> float:
        waves = 15 * prices.CELL * self.arrays[0].size
        return self.inputs.row_seconds + waves + prices.of_layers(self.arrays[2:])


class TabularNetwork(StrongLearner, name="tabular_network"):
    """A network on periodic inputs."""

    libraries = ("torch",)

    def fit_scaled(self, sample: Sample, **settings: Any) -> Predictor:
        with torch_threads(sample.threads):
            return (_for_classes if self.has_classes else _for_numbers)(sample, settings)

    def refit_scaled(self, sample: Sample, parts: Parts, **settings: Any) -> Refitted:
        """One model depends much on its seed, so the inner ones answer with it."""
        fitted = super().refit_scaled(sample, parts, **settings)
        return Refitted(fitted.inner, Mean((*fitted.inner, fitted.final)))


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _for_numbers(sample: Sample, settings: dict[str, Any]) -> Predictor:
    views, (train, check) = _Views.learn(sample), sample.stopping_split(0.1)
    rng, viewed = np.random.default_rng(sample.seed), views(train.X)
    weights = _untrained(views, viewed.shape[1], [settings["width"]] * settings["layers"], rng)
    kept = _NumberNetwork(views, weights)
    least, waited = np.inf, 0
    for averaged in _training(weights, viewed, train, settings, rng):
        network = _NumberNetwork(views, averaged)
        misfit = check.misfit(network.predict(check.X))
        least, waited = min(least, misfit), waited + 1
        if misfit <= least * _TOLERANCE:
            kept, waited = network, 0
        elif waited > _PATIENCE:
            break
    return kept


def _forward(weights: list[Any], viewed: Any, sin: Any, silu: Any) -> Any:
    """Works on arrays and on tensors."""
    gates, heights, frequencies, phases, from_waves, from_views, bias, *layers = weights
    waves = sin(viewed[:, None, : frequencies.shape[1]] * frequencies + phases) * heights
    hidden = waves.reshape(len(viewed), -1) @ from_waves + (viewed * gates) @ from_views + bias
    for matrix, offset in zip(layers[::2], layers[1::2], strict=True):
        hidden = silu(hidden) @ matrix + offset
    return hidden[:, 0]


def _untrained(
    views: _Views, inputs: int, widths: list[int], rng: np.random.Generator
) -> list[Floats]:
    """It starts as a plain perceptron, and takes up waves and other views as far as they help."""
    numbers, extra = len(views.ranks), len(views.ranks) + len(views.basis)
    waves = min(8, _MOST_WAVES // max(numbers, 1)), numbers
    from_views = rng.normal(0, (inputs - extra) ** -0.5, (inputs, widths[0]))
    from_views[:extra] = 0
    weights = [
        np.ones(inputs),
        np.full(waves, 0.1),
        np.geomspace(1, 20, waves[0])[:, None] * rng.uniform(0.8, 1.25, waves),
        rng.uniform(0, 2 * np.pi, waves),
        np.zeros((waves[0] * numbers, widths[0])),
        from_views,
        rng.normal(0, 0.5, widths[0]),
    ]
    for size, next_size in pairwise(widths):
        weights += [rng.normal(0, (2 / size) ** 0.5, (size, next_size)), np.zeros(next_size)]
    return [*weights, np.zeros((widths[-1], 1)), np.zeros(1)]


def _training(
    start: list[Floats],
    viewed: Floats,
    train: Sample,
    settings: dict[str, Any],
    rng: np.random.Generator,
) -> Iterator[list[Floats]]:
    """Yield a moving average of the weights at even intervals."""
    import torch

    x, y, *means = (torch.tensor(part, dtype=torch.float32) for part in (viewed, train.y, *start))
    weights = [mean.clone().requires_grad_() for mean in means]
    batch = min(256, max(32, len(y) // 12))
    steps = min(settings["most_steps"], settings["epochs"] * -(-len(y) // batch))
    groups = [
        {"params": weights[:2], "weight_decay": 0.1},
        {"params": [*weights[2:4], *weights[6::2]], "weight_decay": 0},
        {"params": [*weights[4:6], *weights[7::2]], "weight_decay": settings["weight_decay"]},
    ]
    optimiser = torch.optim.AdamW(groups, settings["learning_rate"], (0.9, 0.95), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min(20 * (step + 1) / steps, (1 - step / steps) / 0.95, 1)
    )
    order = np.concatenate([rng.permutation(len(y)) for _ in range(-(-steps * batch // len(y)))])
    for step, rows in enumerate(torch.from_numpy(order[: steps * batch]).view(steps, batch), 1):
        found = _forward(weights, x.index_select(0, rows), torch.sin, torch.nn.functional.silu)
        slopes = found.detach() - y[rows]
        if train.loss.objective is not Objective.SQUARED:
            # The loss's kink is rounded, less and less as the errors shrink.
            rounding = slopes.abs().median() * train.kink_share / 2 + 1e-6
            slopes = slopes / slopes.hypot(rounding) + 1 - 2 * train.loss.quantile
        optimiser.zero_grad()
        found.backward(slopes / batch)
        optimiser.step()
        schedule.step()
        if step % 4 == 0 or step == steps:
            for mean, weight in zip(means, weights, strict=True):
                mean.lerp_(weight.detach(), min(1, 4 * max(_CHECKS / steps, 4 / step)))
        if (steps - step) % max(1, steps // _CHECKS) == 0:
            yield [mean.numpy().copy() for mean in means]


def _for_classes(sample: Sample, settings: dict[str, Any]) -> Predictor:
    """A smaller network with dropout, on the inputs and their sine waves alone."""
    import torch

    inputs, random = NumericInputs.learn(sample, 32), np.random.default_rng(sample.seed)
    train, check = sample.stopping_split()
    X, y = torch.tensor(inputs(train.X), dtype=torch.float32), torch.tensor(train.y).long()
    waves = (len(inputs.numbers), _CLASS_WAVES)
    start: list[Floats] = [random.normal(0, 1.5, waves), random.uniform(0, 2 * np.pi, waves)]
    sizes = [X.shape[1] + waves[0] * _CLASS_WAVES, *[settings["width"]] * settings["layers"]]
    for before, after in zip(sizes, [*sizes[1:], sample.n_classes], strict=True):
        start += [random.normal(0, max(before, 1) ** -0.5, (before, after)), np.zeros(after)]
    weights = [torch.tensor(array, dtype=torch.float32, requires_grad=True) for array in start]
    steps = max(100, min(settings["epochs"] * len(y) // _CLASS_BATCH, settings["most_steps"]))
    rate, decay = settings["learning_rate"], settings["weight_decay"]
    optimiser = torch.optim.AdamW(weights, rate, weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, total_steps=steps)
    generator = torch.Generator().manual_seed(sample.seed)

    def dropped(hidden: Any) -> Any:
        kept = torch.rand(hidden.shape, generator=generator) > _DROPOUT
        return torch.nn.functional.silu(hidden) * kept / (1 - _DROPOUT)

    best: tuple[float, Predictor] = np.inf, _ClassNetwork(inputs, start)
    for step in range(1, steps + 1):
        rows = torch.randint(len(y), (_CLASS_BATCH,), generator=generator)
        optimiser.zero_grad()
        logits = _logits(weights, X[rows], torch, dropped)
        torch.nn.functional.cross_entropy(logits, y[rows], label_smoothing=0.01).backward()  # type: ignore[no-untyped-call]
        optimiser.step()
        schedule.step()
        if (steps - step) % (steps // _CHECKS) == 0:
            model = _ClassNetwork(inputs, [weight.detach().numpy().copy() for weight in weights])
            cost = check.misfit(model.predict(check.X))
            best = (cost, model) if cost < best[0] else best
    return best[1]


def _logits(arrays: list[Any], x: Any, library: Any, activation: Any) -> Any:
    rates, phases, *layers = arrays
    waves = library.sin(x[:, : len(rates), None] * rates + phases).reshape(len(x), -1)
    hidden = library.hstack([x, waves / 2])
    for weight, bias in zip(layers[:-2:2], layers[1:-2:2], strict=True):
        hidden = activation(hidden @ weight + bias)
    return hidden @ layers[-2] + layers[-1]
