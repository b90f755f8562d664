"""Settle on held-out rows how wide the vote is.

Each training row is held out from one encoder. That encoder, with the rows that it was trained on
as voters, treats the row as it would a new one. We call that the row's *unseen* vote.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import huber

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.splits import Sides
from sas_openml.selectors._fallback import sure_gain
from sas_openml.selectors._scaling import thinned
from sas_openml.selectors._soft_vote.voters import Voters

# Each is about the root of two times the last, around the 1 at which the encoders are trained.
_TEMPERATURES = (0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0)
_TEMPERATURE_ROWS = 400  # For each encoder. Trying every temperature on all rows would be slow.
# Denoising takes the blend for the truth, and so also hides where one learner knows better. On the
# development tables, a fixed third gained as much as a share chosen for each, with fewer losses.
_DENOISED_SHARE = 1 / 3
# What the temperature is multiplied by. At the last, nearly all voters have the same say.
_WIDENINGS = (1.0, 1.4, 2.0, 2.8, 4.0, 8.0)
# The learners that answer new rows are other fits than those behind the training costs, and part
# of a narrow vote's gain does not outlast that. On the development tables, it paid to start one
# step wider, and to ask for a gain of one standard error.
_WIDENINGS_AMONG_LEARNERS = _WIDENINGS[1:]
_MARGIN_AMONG_LEARNERS = 1.0


@dataclass(frozen=True, eq=False)
class EmbeddedRows:
    """Training rows as every encoder embeds them."""

    points: list[Floats]
    """For each encoder, rows x embedding."""
    folds: list[Sides]
    """For each encoder, the rows that it was trained on and those that were held out."""
    units: Ints
    """Each row's independent unit, such as its group."""
    personas: Ints | None = None
    """Each row's persona, if personas vote in place of rows."""
    temperature: float = 1.0

    def voters(self, ballots: Floats) -> list[Voters]:
        """Return, for each encoder, the voters that answer new rows. All rows take part."""
        return [
            Voters.of_rows(points, ballots, self.temperature, self.personas)
            for points in self.points
        ]

    def unseen_votes(self, ballots: Floats) -> Floats:
        """Return each row's unseen vote on rows x columns `ballots`."""
        votes = np.empty(ballots.shape)
        for points, (kept, held_out) in zip(self.points, self.folds, strict=True):
            votes[held_out] = self._among(kept, points, ballots).vote(points[held_out])
        return votes

    def tempered(self, profiles: Floats, profile_weights: Floats) -> Self:
        """Take the temperature at which unseen votes foretell the profiles best.

        Training works at 1, but with only a batch of voters, and it can fit their noise.
        """
        losses = np.zeros(len(_TEMPERATURES))
        for points, (kept, held_out) in zip(self.points, self.folds, strict=True):
            voters = self._among(kept, points, profiles)
            asking = thinned(held_out, _TEMPERATURE_ROWS)
            for number, temperature in enumerate(_TEMPERATURES):
                foretold = replace(voters, temperature=temperature).vote(points[asking])
                misses = huber(1.0, foretold - profiles[asking])
                losses[number] += misses.sum(axis=0) @ profile_weights
        return replace(self, temperature=_TEMPERATURES[losses.argmin()])

    def _among(self, rows: Ints, points: Floats, ballots: Floats) -> Voters:
        personas = None if self.personas is None else self.personas[rows]
        return Voters.of_rows(points[rows], ballots[rows], self.temperature, personas)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What ballots are made of. Each array has a column for each algorithm."""

    regrets: Floats
    denoised: Floats | None
    """The regrets without each row's luck, where the learners' predictions tell."""
    mean_regrets: Floats
    """Over all training rows, also where only a sample of them votes."""

    @property
    def ballots(self) -> Floats:
        """Each row's own regrets, partly denoised."""
        if self.denoised is None:
            return self.regrets
        return self.regrets + _DENOISED_SHARE * (self.denoised - self.regrets)


class JudgedVote(NamedTuple):
    """A vote of some width, and how its unseen choices did against the single best."""

    embedded: EmbeddedRows
    unseen_choices: Ints
    sure_gain: float


def narrowest_safe_vote(embedded: EmbeddedRows, evidence: Evidence) -> JudgedVote:
    """Raise the temperature until the unseen votes do not lose to the single best.

    The wider a vote, the more voters it averages over, and the less often it leaves the single
    best. Noisy tables want a wide one, and clean ones a narrow one. If every width loses, the sure
    gain of what is returned is negative.
    """
    is_among_learners = evidence.denoised is not None
    widenings = _WIDENINGS_AMONG_LEARNERS if is_among_learners else _WIDENINGS
    margin = _MARGIN_AMONG_LEARNERS if is_among_learners else 0.0
    regrets = evidence.regrets
    of_single_best = regrets[:, evidence.mean_regrets.argmin()]

    # Not the width that gains most: an unseen vote is one encoder's, and noisier than that of all.
    for widening in widenings:
        widened = replace(embedded, temperature=widening * embedded.temperature)
        choices = widened.unseen_votes(evidence.ballots).argmin(axis=1)
        gains = of_single_best - regrets[np.arange(len(regrets)), choices]
        gain = sure_gain(gains, embedded.units, margin)
        if gain >= 0:
            break
    return JudgedVote(widened, choices, gain)
