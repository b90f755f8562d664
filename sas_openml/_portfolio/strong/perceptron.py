"""A perceptron whose inputs include sine waves, with its gradient.

Waves of learnt frequencies let it follow a sharp change in one input (Gorishniy et al., 2022, "On
Embeddings for Numerical Features in Tabular Deep Learning"). It is written in NumPy: at this size
that is quicker than torch, which also takes seconds to import.
"""

from itertools import pairwise
from typing import Self

import numpy as np
from scipy.special import softmax

from sas_openml._core.arrays import Floats
from sas_openml._core.numpy_loop import as_one_vector

_WAVES = 8
"""Each number gets this many, with frequencies from 1 to `_HIGHEST_FREQUENCY`."""
_MOST_WAVES = 192
"""A wide table gets fewer for each number, so that the first layer stays quick."""
_HIGHEST_FREQUENCY = 20
"""Such a wave repeats within about a tenth of the rows, since it acts on their ranks."""
_FIRST_WAVE_GAIN = 0.1
"""Waves start faint, since they fit noise more easily than the inputs themselves do."""


class Weights:
    """All weights as views of one vector, so that a step of training takes few calls."""

    def __init__(self, arrays: list[Floats]) -> None:
        """Copy the gains, the frequencies, the phases, and then each layer's matrix and offset."""
        self.vector, self._arrays = as_one_vector(arrays)
        self.gains = self._arrays[0]
        """A factor for each wave and each input, by which it learns to ignore some."""
        self.frequencies = self._arrays[1]
        """Shape (waves, inputs that have waves), as the `phases` have."""
        self.phases = self._arrays[2]
        self.matrices = self._arrays[3::2]
        self.offsets = self._arrays[4::2]

    def __reduce__(self) -> tuple[type[Self], tuple[list[Floats]]]:
        # A plain pickle would store the vector and its views apart.
        return type(self), (self._arrays,)

    @classmethod
    def untrained(
        cls, n_waved: int, n_muted: int, sizes: list[int], rng: np.random.Generator
    ) -> Self:
        """Make layers of `sizes`, from the inputs to the outputs.

        The first `n_waved` inputs get waves. The waves and the first `n_muted` inputs start without
        a say, so that it takes them up only as far as they help.
        """
        n_inputs, *widths, n_outputs = sizes
        waves_each = min(_WAVES, _MOST_WAVES // max(n_waved, 1))
        n_waves = waves_each * n_waved

        n_heard = n_inputs - n_muted
        first_matrix = np.zeros((n_waves + n_inputs, widths[0]))
        first_matrix[n_waves + n_muted :] = rng.normal(0, n_heard**-0.5, (n_heard, widths[0]))
        gains = np.concatenate([np.full(n_waves, _FIRST_WAVE_GAIN), np.ones(n_inputs)])
        even_frequencies = np.geomspace(1, _HIGHEST_FREQUENCY, waves_each)[:, None]
        frequencies = even_frequencies * rng.uniform(0.8, 1.25, (waves_each, n_waved))
        phases = rng.uniform(0, 2 * np.pi, (waves_each, n_waved))
        first_offset = rng.normal(0, 0.5, widths[0])  # or every unit would bend at the centre
        arrays = [gains, frequencies, phases, first_matrix, first_offset]

        for width, next_width in pairwise(widths):
            # This spread keeps the signal's size from layer to layer (He et al., 2015).
            matrix = rng.normal(0, (2 / width) ** 0.5, (width, next_width))
            arrays += [matrix, np.zeros(next_width)]
        # It starts by answering 0, which is the centre of a scaled target, or equal chances.
        arrays += [np.zeros((widths[-1], n_outputs)), np.zeros(n_outputs)]
        return cls(arrays)

    def copy(self) -> Self:
        return type(self)(self._arrays)

    def zeros(self) -> Self:
        """Return zeros of the same shapes, as for a gradient."""
        return type(self)([np.zeros_like(array) for array in self._arrays])

    def predict(self, inputs: Floats) -> Floats:
        """Return a number for each row or, with several outputs, probabilities."""
        outputs = ForwardPass(self, inputs).outputs.astype(float)
        if outputs.shape[1] == 1:
            return outputs[:, 0]
        return np.asarray(softmax(outputs, axis=1))


class ForwardPass:
    """The network's `outputs` for some rows, with the values in between that its gradient needs."""

    def __init__(self, weights: Weights, inputs: Floats) -> None:
        self._weights = weights
        n_waved = np.size(weights.frequencies, axis=1)
        self._waved = inputs[:, :n_waved]
        angles = self._waved[:, None] * weights.frequencies + weights.phases
        # In single precision, the sine is ten times as quick.
        self._angles = angles.astype(np.float32, copy=False)
        waves = np.sin(self._angles).reshape(len(inputs), -1)
        self._embedded = np.concatenate([waves, inputs], axis=1)
        self._layers = [self._embedded * weights.gains]
        self._sigmoids = []
        for matrix, offset in zip(weights.matrices[:-1], weights.offsets[:-1], strict=True):
            sums = self._layers[-1] @ matrix + offset
            # The activation is SiLU, x * sigmoid(x). Written by tanh, a sigmoid cannot overflow.
            sigmoid = 0.5 + 0.5 * np.tanh(0.5 * sums)
            self._sigmoids.append(sigmoid)
            self._layers.append(sums * sigmoid)
        self.outputs: Floats = self._layers[-1] @ weights.matrices[-1] + weights.offsets[-1]

    def backward(self, slopes: Floats, gradient: Weights) -> None:
        """Fill in the `gradient` of a loss that has these `slopes` in the outputs."""
        weights = self._weights
        for depth in reversed(range(len(self._layers))):
            layer = self._layers[depth]
            np.matmul(layer.T, slopes, out=gradient.matrices[depth])
            slopes.sum(axis=0, out=gradient.offsets[depth])
            slopes = slopes @ weights.matrices[depth].T
            if depth > 0:
                sigmoid = self._sigmoids[depth - 1]
                slopes *= sigmoid + layer * (1 - sigmoid)  # the derivative of SiLU
        # In these sums, r runs over the rows, i over the inputs, and w over an input's waves.
        np.einsum("ri,ri->i", slopes, self._embedded, out=gradient.gains)
        n_waves = weights.phases.size
        by_waves = slopes[:, :n_waves] * weights.gains[:n_waves]
        by_angles = by_waves.reshape(self._angles.shape) * np.cos(self._angles)
        by_angles.sum(axis=0, out=gradient.phases)
        np.einsum("rwi,ri->wi", by_angles, self._waved, out=gradient.frequencies)
