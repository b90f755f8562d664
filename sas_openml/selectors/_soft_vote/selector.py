"""`sas_plus`, in which training rows vote, and `sas_fast`, in which personas do."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from sklearn.cluster import MiniBatchKMeans

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.loss import ABSOLUTE
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Sides, Splitter
from sas_openml.selectors._base import FROM_SPACE, parameters
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._checks import Count, Device, Positive, Seed, Weight
from sas_openml.selectors._embedding import EmbeddingSelector, NeighbourVote, Snapshots
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._fallback import GatedSelector
from sas_openml.selectors._performance import relative_performance
from sas_openml.selectors._personas import describe_personas, find_personas
from sas_openml.selectors._scaling import FeatureScaler, chunks
from sas_openml.selectors._soft_vote.calibration import EmbeddedRows, Evidence, best_ballots
from sas_openml.selectors._soft_vote.encoder import Encoder
from sas_openml.selectors._soft_vote.inputs import NetworkInputs
from sas_openml.selectors._soft_vote.outcomes import Outcomes, outcomes_of

Size = Annotated[int, Field(ge=0)]

_ROWS_PER_STEP = 24
_FEWEST_STEPS = 64
_MOST_STEPS = 4000
_QUERY_ROWS = 1024
_WEIGHED_ROWS = 256  # Their weights for all voters are held at once.
_KEPT_MEMBERS = 20


@parameters()
class SoftVoteSelector(GatedSelector, EmbeddingSelector):
    """What `sas_plus` and `sas_fast` share, which is all but who the voters are."""

    fit_inputs = ("target", "predictions", "groups", "time")
    for_runtimes = True

    n_encoders: Annotated[int, Field(ge=2, le=32)] = FROM_SPACE
    width: Count = FROM_SPACE
    embedding_size: Count = FROM_SPACE
    waves: Size = FROM_SPACE
    steps: Size | None = None
    batch_size: Count = FROM_SPACE
    learning_rate: Positive = FROM_SPACE
    weight_decay: Weight = FROM_SPACE
    max_rows: Annotated[int, Field(ge=100)] = 10_000
    device: Device = "auto"
    random_state: Seed = None

    def _fit(self, rows: Rows) -> None:
        rng = np.random.default_rng(self.random_state)
        outcomes = outcomes_of(rows)
        self.inputs_used_ = list(outcomes.inputs_used)
        self.score_unit_ = outcomes.unit
        self.scaler_ = FeatureScaler(rows.X)
        features = self.scaler_(rows.X)
        self.inputs_ = NetworkInputs(features, self.waves)

        splitter = rows.splitter
        if splitter.strata is not None:
            # Copies of a row share their class and costs, and would vouch for each other.
            splitter = splitter.with_copies(features)
        folds = _folds(splitter, self.n_encoders, rng)
        self._train(self.inputs_(features), outcomes, folds, splitter.units, rng)

        sample = _voting_rows(folds, self.max_rows, rng)
        points = self._embed(rows.X[sample])
        embedded = EmbeddedRows(
            points=points,
            folds=[(_positions(kept, sample), _positions(rest, sample)) for kept, rest in folds],
            units=splitter.units[sample],
            personas=self._group(points, rng),
        )
        profiles = outcomes.profiles[sample]
        embedded = embedded.tempered(profiles, outcomes.profile_weights)
        evidence = Evidence(
            regrets=outcomes.regrets[sample],
            denoised=outcomes.denoised(sample, foretold=embedded.unseen_votes(profiles)),
            mean_regrets=outcomes.regrets.mean(axis=0),
        )
        choices = self._cast_ballots(embedded, evidence)
        self._keep(rows, sample, embedded, evidence, choices, rng)

    def _train(
        self,
        inputs: Floats,
        outcomes: Outcomes,
        folds: list[Sides],
        units: Ints,
        rng: np.random.Generator,
    ) -> None:
        """Set `encoders_`, one for each fold, and the record of their training."""
        from sas_openml.selectors._soft_vote.vote_training import Budget, VoteTrainer

        steps = self.steps
        if steps is None:
            steps = int(np.clip(len(inputs) // _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
        budget = Budget(steps, self.batch_size, self.learning_rate, self.weight_decay)
        n_inputs = inputs.shape[1]
        start = [Encoder.untrained(n_inputs, self.width, self.embedding_size, rng) for _ in folds]
        trainer = VoteTrainer(start, inputs, outcomes, units, self.device)
        self.encoders_, self.history_ = trainer.train(folds, budget, rng)
        self.snapshots_ = Snapshots.take(inputs, outcomes.regrets, start[0], self.encoders_[0], rng)

    def _cast_ballots(self, embedded: EmbeddedRows, evidence: Evidence) -> Ints:
        """Set `voters_`, or fall back on the single best. Return the rows' unseen choices."""
        ballots = best_ballots(embedded, evidence)
        self.voters_ = embedded.voters(ballots.values)
        # A vote that never leaves the single best stays, as it tells a price what else would do.
        if ballots.sure_gain >= 0:
            self.fallback_scores_ = None
            return ballots.unseen_choices
        self.fallback_scores_ = evidence.mean_regrets
        return np.full(len(evidence.regrets), evidence.mean_regrets.argmin())

    def _group(self, points: Floats, rng: np.random.Generator) -> Ints | None:
        """Return the persona that votes for each embedded row, or None if each votes itself."""
        raise NotImplementedError

    def _keep(
        self,
        rows: Rows,
        sample: Ints,
        embedded: EmbeddedRows,
        evidence: Evidence,
        choices: Ints,
        rng: np.random.Generator,
    ) -> None:
        """Set `personas_`, and whatever else is needed later of the `sample` that votes."""
        raise NotImplementedError

    def _embed(self, X: Floats) -> Floats:
        """Return encoders x rows x embedding."""
        inputs = self.inputs_(self.scaler_(X))
        return np.stack([encoder(inputs) for encoder in self.encoders_])

    def _learnt_scores(self, X: Floats) -> Floats:
        scores = []
        for part in chunks(X, _QUERY_ROWS):
            by_encoder = zip(self.voters_, self._embed(part), strict=True)
            scores.append(np.mean([voters.vote(points) for voters, points in by_encoder], axis=0))
        return np.concatenate(scores).astype(np.float32)

    def _weights(self, X: Floats) -> Floats:
        """Return rows x voters: each voter's share of the vote, over all encoders."""
        by_encoder = zip(self.voters_, self._embed(X), strict=True)
        return np.asarray(np.mean([voters.weights(at) for voters, at in by_encoder], axis=0))

    def _heaviest(self, X: Floats, k: int) -> Ints:
        """Return each row's `k` voters with the largest shares, largest first."""
        found = []
        for part in chunks(X, _WEIGHED_ROWS):
            lightness = -self._weights(part).astype(np.float32)
            count = min(k, lightness.shape[1])
            heavy = np.argpartition(lightness, count - 1, axis=1)[:, :count]
            order = np.take_along_axis(lightness, heavy, axis=1).argsort(axis=1)
            found.append(np.take_along_axis(heavy, order, axis=1))
        return np.concatenate(found)

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        heaviest = self._heaviest(X, max(ks))
        ballots = self.voters_[0].ballots
        return [ballots[heaviest[:, :k]].mean(axis=1).argmin(axis=1) for k in ks]


def _folds(splitter: Splitter, count: int, rng: np.random.Generator) -> list[Sides]:
    if splitter.n_rows == 1:
        return [(np.arange(1), np.arange(1))]
    return splitter.cross_folds(count, draw_seed(rng))


def _voting_rows(folds: list[Sides], most: int, rng: np.random.Generator) -> Ints:
    """Return all rows, or about `most` of them, of which some are from every fold."""
    n_rows = sum(len(held_out) for _, held_out in folds)
    share = min(most / n_rows, 1.0)
    parts = [rng.permutation(rows)[: int(np.ceil(share * len(rows)))] for _, rows in folds]
    return np.sort(np.concatenate(parts))


def _positions(rows: Ints, sample: Ints) -> Ints:
    """Return where in the `sample` those of the `rows` are that it holds."""
    return np.flatnonzero(np.isin(sample, rows))


def _performance(rows: Rows) -> Floats:
    """Return RIIP x MPRE, by which personas are described."""
    return relative_performance(rows.costs, rows.target if rows.loss == ABSOLUTE else None)


@parameters("sas_plus")
class SiamesePlusSelector(SoftVoteSelector, NeighbourVote):
    """Siamese encoders learn which training rows foretell a row's costs, and those rows vote.

    Parameters
    ----------
    n_encoders : int
        Each is blind to its own part of the rows, which decide when it stops.
    width, embedding_size : int
        The size of an encoder's two hidden layers, and of its output.
    waves : int
        How many waves of its quantile each feature gets as further inputs.
    steps : int, optional
        By default one for every 24 rows, between 64 and 4,000. With 0, nothing is trained.
    batch_size : int
        In training, the rows of a batch vote for one another.
    learning_rate, weight_decay : float
    max_rows : int
        All rows train the encoders, but of a larger table only a sample of this size votes.
    k : int
        How many voters `neighbours` shows. It changes no choice.
    device : str
        Where to train; "auto" is a CUDA GPU if there is one.
    """

    k: Count = 48

    def neighbours(self, X: ArrayLike) -> Ints:
        """Return the training rows with the most say in each row's vote, in shape (rows, k)."""
        heaviest = self._heaviest(self._known_features(X), self.k)
        return self.voting_rows_[heaviest]

    def explain(self, X: ArrayLike) -> Explanation:
        """Name each row's `neighbours`, unless it fell back on the single best and none votes."""
        if self.fallback_scores_ is not None:
            return Explanation()
        return Explanation(neighbours=self.neighbours(X))

    def _group(self, points: Floats, rng: np.random.Generator) -> None:
        return None

    def _keep(
        self,
        rows: Rows,
        sample: Ints,
        embedded: EmbeddedRows,
        evidence: Evidence,
        choices: Ints,
        rng: np.random.Generator,
    ) -> None:
        self._remember(rows.costs)
        self.voting_rows_ = sample
        self._embedded = embedded
        self._evidence = evidence
        side_by_side = np.hstack(list(embedded.points))
        groups, best = find_personas(side_by_side, choices, rng)
        members = [sample[group] for group in groups]
        self.personas_ = describe_personas(rows.X, _performance(rows), members, best, rng)

    def _take_in(self, costs: Floats) -> None:
        """Give every voter further ballots, and settle anew how far the ballots are trusted."""
        known = self._evidence
        n_known = known.regrets.shape[1]
        assert self.score_unit_ is not None
        all_regrets = (costs - costs[:, :n_known].min(axis=1, keepdims=True)) / self.score_unit_
        own = all_regrets[self.voting_rows_]
        denoised = None
        if known.denoised is not None:
            # A new algorithm has costs alone. It shares the luck of the one that is most like it.
            luck = known.regrets - known.denoised
            likes = [(known.regrets - column[:, None]).std(axis=0).argmin() for column in own.T]
            denoised = own - luck[:, likes]
        self._evidence = Evidence(own, denoised, all_regrets.mean(axis=0))
        self._cast_ballots(self._embedded, self._evidence)


@parameters("sas_fast")
class SiameseFastSelector(SoftVoteSelector):
    """`sas_plus` with its voters merged into personas, which makes it cheap to deploy.

    Neither its size nor its time to choose grows with the training rows.

    Parameters
    ----------
    n_personas : int
        Each stands for rows that the encoders put close together. The other parameters are those
        of `sas_plus`, with defaults for fewer and smaller encoders.

    Attributes
    ----------
    personas_ : list of Persona
        Largest first. `best` is what each votes for, and `members` are up to 20 of its rows.
    """

    shown_personas = 12

    n_personas: Count = FROM_SPACE

    def nearest_persona(self, X: ArrayLike) -> Ints:
        """Return the index in `personas_` of the one with the most say in each row's vote."""
        return self._heaviest(self._known_features(X), 1)[:, 0]

    def explain(self, X: ArrayLike) -> Explanation:
        """Name each row's `nearest_persona`, unless it fell back on the single best."""
        if self.fallback_scores_ is not None:
            return Explanation()
        return Explanation(personas=self.nearest_persona(X))

    def _group(self, points: Floats, rng: np.random.Generator) -> Ints:
        """Cluster the rows in all embeddings at once, and number the clusters by size."""
        side_by_side = np.hstack(list(points))
        count = min(self.n_personas, len(side_by_side))
        clustering = MiniBatchKMeans(count, n_init=1, max_iter=10, random_state=draw_seed(rng))
        clusters = clustering.fit_predict(side_by_side)
        by_size = np.argsort(-np.bincount(clusters), stable=True)
        return np.asarray(by_size.argsort()[clusters])

    def _keep(
        self,
        rows: Rows,
        sample: Ints,
        embedded: EmbeddedRows,
        evidence: Evidence,
        choices: Ints,
        rng: np.random.Generator,
    ) -> None:
        best = self.voters_[0].ballots.argmin(axis=1)
        members = [rng.permutation(sample[embedded.personas == one]) for one in range(len(best))]
        personas = describe_personas(rows.X, _performance(rows), members, best, rng)
        self.personas_ = [
            replace(persona, members=persona.members[:_KEPT_MEMBERS].copy()) for persona in personas
        ]
