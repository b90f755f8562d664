"""Move the encoder and the personas until their vote chooses as the teacher does."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.errors import InputError
from sas_openml.selectors._fast.lessons import Lessons
from sas_openml.selectors._fast.student import Student
from sas_openml.selectors._parts.devices import resolve_device, small_network_mode
from sas_openml.selectors._parts.network import Network, silu
from sas_openml.selectors._plus.optimiser import RotatedAdam, one_cycle
from sas_openml.selectors._plus.outcomes import EMBEDDING_SIZE
from sas_openml.selectors._plus.training import History, pair_accuracy

# The choice alone would leave the regrets' sizes free, and a price weight needs them.
_SIZE_WEIGHT = 0.03
_WEIGHT_DECAY = 0.05
_PROBE_ROWS = 512
_HISTORY_POINTS = 10


@dataclass(frozen=True)
class Course:
    steps: int
    batch_size: int
    learning_rate: float
    temperature: float
    head_weight: float
    device: str


def teach(
    start: Student, teacher: Network, lessons: Lessons, course: Course, rng: np.random.Generator
) -> tuple[Student, History]:
    """Return the trained student. It goes on learning `teacher`'s head, which is then dropped."""
    model = _Model(start, teacher, lessons, course)
    optimisers = (
        RotatedAdam(model.layers, course.learning_rate, _WEIGHT_DECAY),
        torch.optim.Adam([model.places, model.regrets], fused=True),
    )
    probe = rng.permutation(len(lessons.inputs))[:_PROBE_ROWS]
    recorded = set(np.linspace(0, course.steps, _HISTORY_POINTS + 1).round())
    points = []
    with small_network_mode():
        for step, rate in enumerate(one_cycle(course.learning_rate, course.steps)):
            if step in recorded:
                points.append((step, *model.measure(probe)))
            batch = rng.integers(len(lessons.inputs), size=course.batch_size)
            torch.autograd.backward(model.loss(batch)[0])
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate
                optimiser.step()
                optimiser.zero_grad()
        points.append((course.steps, *model.measure(probe)))
    columns = map(list, zip(*points, strict=True))
    return model.student(), dict(zip(("step", "loss", "pair_accuracy"), columns, strict=True))


class _Model:
    def __init__(self, start: Student, teacher: Network, lessons: Lessons, course: Course) -> None:
        self.course, self.device = course, resolve_device(course.device)
        self.size = start.places.shape[1]
        layers = list(map(np.atleast_2d, start.encoder.parameters))
        for at in (-2, -1):
            head = np.atleast_2d(teacher.parameters[at])[:, EMBEDDING_SIZE:]
            layers[at] = np.hstack([layers[at], head])
        self.layers = [self._tensor(layer[None]).clone().requires_grad_() for layer in layers]
        self.places = self._tensor(start.places).clone().requires_grad_()
        self.regrets = self._tensor(start.regrets).clone().requires_grad_()
        self.lessons = [self._tensor(a) for a in (lessons.inputs, lessons.regrets, lessons.head)]
        self.head_weights = self._tensor(lessons.head_weights)

    def loss(self, batch: Ints) -> tuple[Tensor, Tensor, Tensor]:
        """Return the loss, the rows' embedding and the regrets that they should be given."""
        rows, warmth = torch.as_tensor(batch, device=self.device), self.course.temperature
        hidden, wanted, wanted_head = (part.index_select(0, rows) for part in self.lessons)
        for at in range(0, len(self.layers), 2):
            weights, biases = (layer.squeeze(0) for layer in self.layers[at : at + 2])
            hidden = torch.addmm(biases, functional.silu(hidden) if at else hidden, weights)
        embedding, head = hidden.tensor_split([self.size], dim=1)
        closeness = torch.addmm(-self.places.square().sum(dim=1), embedding, self.places.T, alpha=2)
        voted = closeness.softmax(dim=1) @ self.regrets
        # The cross-entropy with the teacher's soft choice, and the regret of its own.
        logs, taught = (voted / -warmth).log_softmax(dim=1), (wanted / -warmth).softmax(dim=1)
        choice = (logs.exp() * wanted - warmth * taught * logs).sum(dim=1).mean()
        sizes = functional.smooth_l1_loss(voted, wanted, beta=2 * warmth)
        misses = functional.smooth_l1_loss(head, wanted_head, beta=0.2, reduction="none")
        head_loss = self.course.head_weight * (misses @ self.head_weights).mean()
        return choice + _SIZE_WEIGHT * sizes + head_loss, embedding, wanted

    def measure(self, probe: Ints) -> tuple[float, float]:
        with torch.no_grad():
            loss, embedding, regrets = self.loss(probe)
        if not loss.isfinite():
            raise InputError("Training diverged. Lower learning_rate.")
        return float(loss), pair_accuracy(embedding, regrets)

    def student(self) -> Student:
        tensors = (*(layer[0] for layer in self.layers), self.places, self.regrets)
        *layers, places, regrets = (tensor.detach().cpu().numpy() for tensor in tensors)
        layers[-2:] = [layer[:, : self.size] for layer in layers[-2:]]
        layers[1::2] = [biases[0] for biases in layers[1::2]]
        return Student(
            Network([layer.astype(np.float64) for layer in layers], silu), places, regrets
        )

    def _tensor(self, array: Floats) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
