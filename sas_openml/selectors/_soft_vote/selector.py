"""`sas_plus`, in which training rows vote, and `sas_fast`, in which personas do.

`SoftVoteSelector._fit` numbers the steps. A voter's *ballot* is a regret for each algorithm, and a
new row's scores are the mean of all ballots, weighted by how near each voter lies.
"""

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
from sas_openml.selectors._personas import Personas, describe_personas, find_personas
from sas_openml.selectors._scaling import FeatureScaler, chunks
from sas_openml.selectors._soft_vote.calibration import (
    EmbeddedRows,
    Evidence,
    JudgedVote,
    narrowest_safe_vote,
)
from sas_openml.selectors._soft_vote.encoder import Encoder
from sas_openml.selectors._soft_vote.inputs import NetworkInputs
from sas_openml.selectors._soft_vote.outcomes import Outcomes, outcomes_of

Size = Annotated[int, Field(ge=0)]

# Three times the steps gained little more on the development tables, and took twice the time.
_ROWS_PER_STEP = 24
_FEWEST_STEPS = 64
_MOST_STEPS = 4000
_QUERY_ROWS = 1024  # Their inputs and embeddings are held at once.
_WEIGHED_ROWS = 256  # Their weights for all voters are held at once.
_KEPT_MEMBERS = 20  # of each persona, so that `sas_fast` does not grow with the rows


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

        # 1. The features become the encoders' inputs.
        self.scaler_ = FeatureScaler(rows.X)
        features = self.scaler_(rows.X)
        self.inputs_ = NetworkInputs(features, self.waves)

        # 2. Each row gets its regrets, and a profile of how the algorithms did on it.
        outcomes = outcomes_of(rows)
        self.inputs_used_ = list(outcomes.inputs_used)
        self.score_unit_ = outcomes.unit

        # 3. One encoder for each fold learns to put rows with like profiles close together.
        splitter = rows.splitter
        has_classes = splitter.strata is not None
        if has_classes:
            # Copies of a row share their class and costs, and would vouch for each other.
            splitter = splitter.with_copies(features)
        folds = _folds(splitter, self.n_encoders, rng)
        self._train(self.inputs_(features), outcomes, folds, splitter.units, rng)

        # 4. The rows that will vote are embedded. Held out, they give a first temperature.
        sample = _voting_rows(folds, self.max_rows, rng)
        points = self._embed(rows.X[sample])
        embedded = EmbeddedRows(
            points=list(points),
            folds=[(_positions(kept, sample), _positions(rest, sample)) for kept, rest in folds],
            units=splitter.units[sample],
            personas=self._merge_voters(points, rng),
        )
        profiles = outcomes.profiles[sample]
        embedded = embedded.tempered(profiles, outcomes.profile_weights)

        # 5. They cast their ballots, and the vote widens until it is safe, or else falls back.
        evidence = Evidence(
            regrets=outcomes.regrets[sample],
            denoised=outcomes.denoised(sample, foretell=embedded.unseen_votes),
            mean_regrets=outcomes.regrets.mean(axis=0),
        )
        vote = narrowest_safe_vote(embedded, evidence)
        choices = self._cast_ballots(vote, evidence)

        # The rest changes no choice.
        self._keep_voting_rows(rows.costs, sample, embedded, evidence)
        self._set_personas(rows, sample, embedded, choices, rng)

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

    def _cast_ballots(self, vote: JudgedVote, evidence: Evidence) -> Ints:
        """Set `voters_`, or fall back on the single best. Return the rows' unseen choices."""
        self.voters_ = vote.embedded.voters(evidence.ballots)
        # A vote that never leaves the single best stays, as it tells a price what else would do.
        if vote.sure_gain >= 0:
            self.fallback_scores_ = None
            return vote.unseen_choices
        self.fallback_scores_ = evidence.mean_regrets
        return np.full(len(evidence.regrets), evidence.mean_regrets.argmin())

    def _merge_voters(self, points: Floats, rng: np.random.Generator) -> Ints | None:
        """Return the persona that votes for each embedded row. By default each votes itself."""
        return None

    def _keep_voting_rows(
        self, costs: Floats, sample: Ints, embedded: EmbeddedRows, evidence: Evidence
    ) -> None:
        """Keep what `neighbours` and `add_algorithms` need. By default that is nothing."""

    def _set_personas(
        self,
        rows: Rows,
        sample: Ints,
        embedded: EmbeddedRows,
        choices: Ints,
        rng: np.random.Generator,
    ) -> None:
        """Set `personas_` from the `sample` of rows that vote, and their unseen `choices`."""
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
            negated = -self._weights(part).astype(np.float32)  # NumPy puts the smallest first.
            count = min(k, negated.shape[1])
            heavy = np.argpartition(negated, count - 1, axis=1)[:, :count]
            order = np.take_along_axis(negated, heavy, axis=1).argsort(axis=1)
            found.append(np.take_along_axis(heavy, order, axis=1))
        return np.concatenate(found)

    def _choices_by_k(self, X: Floats, ks: Sequence[int]) -> list[Ints]:
        if self.fallback_scores_ is not None:
            return [np.full(len(X), self.fallback_scores_.argmin()) for _ in ks]
        heaviest = self._heaviest(X, max(ks))
        ballots = self.voters_[0].ballots  # They are the same for every encoder.
        return [ballots[heaviest[:, :k]].mean(axis=1).argmin(axis=1) for k in ks]


def _folds(splitter: Splitter, count: int, rng: np.random.Generator) -> list[Sides]:
    """Return up to `count` (kept, held out) pairs. A single row has to be on both sides."""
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

    def _keep_voting_rows(
        self, costs: Floats, sample: Ints, embedded: EmbeddedRows, evidence: Evidence
    ) -> None:
        self._remember(costs)
        self.voting_rows_ = sample
        self._embedded = embedded
        self._evidence = evidence

    def _set_personas(
        self,
        rows: Rows,
        sample: Ints,
        embedded: EmbeddedRows,
        choices: Ints,
        rng: np.random.Generator,
    ) -> None:
        side_by_side = np.hstack(embedded.points)
        groups, best = find_personas(side_by_side, choices, rng)
        members = [sample[group] for group in groups]
        self.personas_ = describe_personas(rows, _performance(rows), members, best)

    def _take_in(self, costs: Floats) -> None:
        """Extend every voter's ballot, and take steps 4 and 5 of the fit again."""
        evidence = self._extended_evidence(costs)
        # Where the old algorithms gave nothing to learn, the vote is so wide that it would miss a
        # new one's best rows. But a very bad new one should not set the width for the others.
        outcomes = Outcomes(costs[self.voting_rows_])
        tempered_anew = self._embedded.tempered(outcomes.profiles, outcomes.profile_weights)
        candidates = (self._embedded, tempered_anew)
        votes = [narrowest_safe_vote(embedded, evidence) for embedded in candidates]
        best_vote = max(votes, key=lambda vote: vote.sure_gain)
        self._cast_ballots(best_vote, evidence)

    def _extended_evidence(self, costs: Floats) -> Evidence:
        """Return the evidence of the fit, with a column for each algorithm added since."""
        fitted = self._evidence
        n_fitted = fitted.regrets.shape[1]
        lowest_at_fit = costs[:, :n_fitted].min(axis=1, keepdims=True)
        assert self.score_unit_ is not None
        all_regrets = (costs - lowest_at_fit) / self.score_unit_
        regrets = all_regrets[self.voting_rows_]
        denoised = None
        if fitted.denoised is not None:
            # A new algorithm has costs alone. It shares the luck of the one that is most like it.
            luck = fitted.regrets - fitted.denoised
            spreads = [(fitted.regrets - column[:, None]).std(axis=0) for column in regrets.T]
            most_alike = np.argmin(spreads, axis=1)
            denoised = regrets - luck[:, most_alike]
        return Evidence(regrets, denoised, all_regrets.mean(axis=0))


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

    def _merge_voters(self, points: Floats, rng: np.random.Generator) -> Ints:
        """Cluster the rows in all embeddings at once, and number the clusters by size."""
        side_by_side = np.hstack(list(points))
        count = min(self.n_personas, len(side_by_side))
        clustering = MiniBatchKMeans(count, n_init=1, max_iter=10, random_state=draw_seed(rng))
        clusters = clustering.fit_predict(side_by_side)
        by_size = np.argsort(-np.bincount(clusters), stable=True)
        return np.asarray(by_size.argsort()[clusters])

    def _set_personas(
        self,
        rows: Rows,
        sample: Ints,
        embedded: EmbeddedRows,
        choices: Ints,
        rng: np.random.Generator,
    ) -> None:
        best = self.voters_[0].ballots.argmin(axis=1)
        members = [rng.permutation(sample[embedded.personas == one]) for one in range(len(best))]
        personas = describe_personas(rows, _performance(rows), members, best)
        self.personas_ = Personas(
            replace(persona, members=persona.members[:_KEPT_MEMBERS].copy()) for persona in personas
        )
