"""`sas_plus`: neighbours' votes, corrected by networks and mixed on held-out rows.

`_learn` numbers the steps. A row gets five *votes*, each with a cost for every algorithm. Four are
two ballots (`outcomes.py`) in two neighbourhoods (`voting.py`), and the last is the single best's.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy.sparse import csr_array

from sas_openml._core.arrays import Floats, Ints
from sas_openml._core.scenario import Rows
from sas_openml._core.splits import Sides
from sas_openml.selectors._base import FROM_SPACE, parameters
from sas_openml.selectors._chance import draw_seed
from sas_openml.selectors._checks import Count, Device, Positive, Seed, Size, Weight
from sas_openml.selectors._diagnostics import PersonaSelector
from sas_openml.selectors._explanation import Explanation
from sas_openml.selectors._fallback import beats_single_best
from sas_openml.selectors._neighbour_vote import NeighbourVote
from sas_openml.selectors._network import Network, silu
from sas_openml.selectors._performance import best_algorithms, cost_performance
from sas_openml.selectors._personas import describe_personas, find_personas
from sas_openml.selectors._plus.mixing import mixed, mixing_weights, only_single_best
from sas_openml.selectors._plus.network_inputs import NetworkInputs
from sas_openml.selectors._plus.outcomes import ExtendedBallots, centred_logs, outcomes_of
from sas_openml.selectors._plus.voting import Forest, SharedLeaves, Voters, heaviest_voters
from sas_openml.selectors._scaling import FeatureScaler, chunks

# Steps grow with the rows, within bounds: a small table still needs enough to learn from, and a
# large one must fit in time.
_ROWS_PER_STEP = 25
_FEWEST_STEPS = 60
_MOST_STEPS = 1500

# From `_MANY_ROWS` on, a second cycle starts to pay, and further trees no longer do.
_MANY_ROWS = 12_000
_VERY_MANY_ROWS = 100_000
_FEWEST_ROWS = 12  # Of fewer, none is held out.
_MOST_HELD_OUT = 6000  # for each network; more would hardly change five weights
_NETWORK_ROWS = 1024  # Their inputs stay in the processor's cache.
_QUERY_ROWS = 8192  # Their neighbourhoods are held at once.
_OBSERVED_VOTES = (1, 0, 1, 0)  # Each neighbourhood has the observed ballot and then the adjusted.


@parameters("sas_plus")
class SiamesePlusSelector(PersonaSelector, NeighbourVote):
    """Trees find a row's neighbours, whose costs vote as cross-fitted networks correct them.

    With fewer than 12 training rows, it chooses the single best.

    Parameters
    ----------
    n_encoders : int
        The most networks. Each is blind to its own part of the rows.
    width, waves : int
        The size of a network's two hidden layers, and how many waves of its quantile each feature
        gets as further inputs.
    steps : int, optional
        The length of the first cycle of training. By default it is one for every 25 rows, between
        60 and 1,500.
    second_cycle : int
        The length of the second as a multiple of the first. That is reached at 100,000 rows, and
        up to 12,000 there is none.
    batch_size, learning_rate, weight_decay : numbers
        The optimiser.
    n_trees : int
        For each of a network's two neighbourhoods. Large tables get half as many.
    k : int
        How many voters `neighbours` shows. It changes no choice.
    device : str
        Where to train; "auto" is a CUDA GPU if there is one.

    Attributes
    ----------
    weights_ : array of shape (5,)
        How much each vote counts. The first two are of the neighbours by features, as observed
        and as corrected. The next two are of those by the networks' predictions too, and the last
        is the single best's.
    """

    fit_inputs = ("target", "predictions", "groups", "time")
    for_runtimes = True

    n_encoders: Annotated[int, Field(ge=2, le=_FEWEST_ROWS)] = FROM_SPACE
    width: Count = FROM_SPACE
    waves: Size = FROM_SPACE
    steps: Count | None = None
    second_cycle: Size = FROM_SPACE
    batch_size: Count = FROM_SPACE
    learning_rate: Positive = FROM_SPACE
    weight_decay: Weight = FROM_SPACE
    k: Count = 48
    n_trees: Count = FROM_SPACE
    device: Device = "auto"
    random_state: Seed = None

    def _fit(self, rows: Rows) -> None:
        rng = np.random.default_rng(self.random_state)
        self._learn(rows, rng)

        # The rest changes no choice.
        self._remember(rows.costs)
        performance = cost_performance(rows)
        groups, best_of_group = find_personas(performance, best_algorithms(rows.costs), rng)
        self.personas_ = describe_personas(rows, performance, groups, best_of_group)

    def _learn(self, rows: Rows, rng: np.random.Generator) -> None:
        """Fit all that a choice needs. The teacher of `sas_fast` does no more than this."""
        # 1. The features become the networks' inputs.
        self.scaler_ = FeatureScaler(rows.X)
        features = self.scaler_(rows.X)
        self.inputs_ = NetworkInputs(features, self.waves)

        # 2. Each row gets its ballots, and the labels that the networks are to predict.
        self.outcomes_ = outcomes_of(rows)
        self.inputs_used_ = list(self.outcomes_.inputs_used)
        self.score_unit_ = self.outcomes_.unit
        self.mean_regret_ = self.outcomes_.regrets.mean(axis=0, dtype=np.float64)

        # 3. One network for each fold learns them. Its predictions are called its head.
        folds = _folds(rows, features, self.n_encoders, rng)
        self._train(features, folds, rng)
        heads = self._heads(features)
        self.head_ = heads.mean(axis=0)

        # 4. Trees sort the rows that each fold kept into leaves, to vote.
        self._gather_voters(features, heads, folds, rng)

        # 5. The rows that it held out settle how much each vote counts.
        self.weights_ = self._weigh(rows, features, heads, folds)

    def _train(self, features: Floats, folds: list[Sides], rng: np.random.Generator) -> None:
        """Set `networks_`, one for each fold, and `history_`."""
        from sas_openml.selectors._plus.head_training import Budget, HeadTrainer

        n_rows = len(features)
        steps = self.steps or int(np.clip(n_rows // _ROWS_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
        growth = float(np.interp(n_rows, [_MANY_ROWS, _VERY_MANY_ROWS], [0, 1]))
        second_steps = round(self.second_cycle * steps * growth)
        budget = Budget(steps, second_steps, self.batch_size, self.learning_rate, self.weight_decay)

        inputs = self.inputs_(features)
        sizes = [inputs.shape[1], self.width, self.width, self.outcomes_.labels.shape[1]]
        start = [Network.untrained(sizes, rng, silu, output_scale=0.3) for _ in folds]
        trainer = HeadTrainer(start, inputs, self.outcomes_, budget, self.device)
        self.networks_, losses = trainer.train(folds, rng)
        self.history_ = {"step": list(losses), "loss": list(losses.values())}

    def _gather_voters(
        self, features: Floats, heads: Floats, folds: list[Sides], rng: np.random.Generator
    ) -> None:
        """Set `voters_`, and `blind_encoder_`: for each row, the network that never saw it."""
        # Trees that split on the head must see it as it is on new rows, and not on learnt ones.
        unseen_head = self.head_.copy()
        self.blind_encoder_ = np.zeros(len(features), dtype=np.int8)
        for number, (_, held_out) in enumerate(folds):
            unseen_head[held_out] = heads[number, held_out]
            self.blind_encoder_[held_out] = number
        with_head = np.hstack([features, unseen_head])
        log_regrets = centred_logs(self.outcomes_.regrets)

        n_trees = math.ceil(self.n_trees * np.clip(_MANY_ROWS / len(features), 0.5, 1))
        # The forests' settings were tuned on the development tables. The head is smooth and its
        # columns are alike, so those trees can have larger leaves and try fewer columns.
        self.voters_ = []
        for kept, _ in folds:
            fine = Forest(n_trees, leaf_rows=3, tried_share=0.7, seed=draw_seed(rng))
            by_features = SharedLeaves(fine, features, self.outcomes_.profiles, kept)
            coarse = Forest(n_trees, leaf_rows=5, tried_share=0.33, seed=draw_seed(rng))
            by_head = SharedLeaves(coarse, with_head, log_regrets, kept)
            self.voters_.append(Voters(self.outcomes_, by_features, by_head))

    def _weigh(self, rows: Rows, features: Floats, heads: Floats, folds: list[Sides]) -> Floats:
        """Return each vote's weight, as judged on each network's held-out rows."""
        held_out = [rest[:_MOST_HELD_OUT] for _, rest in folds]
        n_held_out = len(held_out[0])
        one_always_wins = self.mean_regret_.min() == 0
        if n_held_out == 0 or one_always_wins:
            # Each held-out row counts for the observed votes, against one count for the single
            # best. Observed costs never speak against an algorithm that always wins, and they
            # still tell a price weight by how much it wins on a row.
            counts = np.append(n_held_out * np.array(_OBSERVED_VOTES), 1.0)
            return np.asarray(counts / counts.sum())

        by_fold = []
        for voters, asking, head in zip(self.voters_, held_out, heads, strict=True):
            neighbourhoods = voters.neighbourhoods(features[asking], head[asking])
            by_fold.append(voters.votes(neighbourhoods, head[asking], head))
        votes = self._with_single_best(np.hstack(by_fold))
        judged = np.concatenate(held_out)
        weights = mixing_weights(votes, self.outcomes_.regrets[judged])

        # Those weights never lose on these rows. But among few groups, a gain can be luck.
        splitter = rows.splitter
        if splitter.has_dependent_rows:
            scores = mixed(weights, votes)
            if not beats_single_best(scores, self.outcomes_.regrets, splitter.units, judged):
                return only_single_best(len(weights))
        return weights

    def predict_scores(self, X: ArrayLike) -> Floats:
        """Return rows x algorithms scores for rows x features `X`. Lower is better."""
        scores = []
        for part in chunks(self._known_features(X), _QUERY_ROWS):
            features = self.scaler_(part)
            head = self._heads(features).mean(axis=0)
            by_network = [self._votes(number, features, head) for number in self._network_numbers]
            votes = self._with_single_best(np.mean(by_network, axis=0))
            scores.append(mixed(self.weights_, votes))
        return np.concatenate(scores)

    def neighbours(self, X: ArrayLike) -> Ints:
        """Return the training rows with the most say in each row's vote, in shape (rows, k).

        Where fewer than k vote, they repeat.
        """
        self._check_settings()  # `k` may have changed since the fit.
        k = min(self.k, len(self.head_))
        parts = chunks(self._known_features(X), _QUERY_ROWS)
        return np.concatenate([heaviest_voters(self._say(part), k) for part in parts])

    def explain(self, X: ArrayLike) -> Explanation:
        """Name each row's `neighbours`, unless only the single best's vote counts."""
        if self.weights_[-1] == 1:
            return Explanation()
        return Explanation(neighbours=self.neighbours(X))

    @property
    def _network_numbers(self) -> range:
        return range(len(self.networks_))

    def _heads(self, features: Floats) -> Floats:
        """Return networks x rows x labels: what each network predicts for scaled features."""
        by_chunk = []
        for part in chunks(features, _NETWORK_ROWS):
            inputs = self.inputs_(part)
            by_chunk.append([network(inputs) for network in self.networks_])
        return np.concatenate(by_chunk, axis=1)

    def _neighbourhoods(self, number: int, features: Floats, head: Floats) -> list[csr_array]:
        return self.voters_[number].neighbourhoods(features, head)

    def _votes(self, number: int, features: Floats, head: Floats) -> Floats:
        """Return votes x rows x algorithms from the voters of one network."""
        neighbourhoods = self._neighbourhoods(number, features, head)
        return self.voters_[number].votes(neighbourhoods, head, self.head_)

    def _with_single_best(self, votes: Floats) -> Floats:
        of_single_best = np.tile(self.mean_regret_, (1, votes.shape[1], 1))
        return np.concatenate([votes, of_single_best])

    def _say(self, X: Floats) -> csr_array:
        """Return rows x training rows: how much each voter counts, over all votes."""
        features = self.scaler_(X)
        head = self._heads(features).mean(axis=0)
        total = csr_array((len(X), len(self.head_)))
        for number in self._network_numbers:
            neighbourhoods = self._neighbourhoods(number, features, head)
            by_ballot = self.weights_[:-1].reshape(len(neighbourhoods), -1)
            # The small term keeps an order among the voters where none of their votes counts.
            weights = by_ballot.sum(axis=1) + 1e-9
            for weight, shares in zip(weights, neighbourhoods, strict=True):
                total += weight * shares
        return total

    def _unseen_answers(self, features: Floats, blind: Ints) -> tuple[Floats, Floats]:
        """Return scores and the head for scaled features, with no vote by a row for itself.

        Each row gets the voters of its `blind` network alone. The head is that of all networks.
        """
        scores = np.empty((len(features), len(self.mean_regret_)), dtype=np.float32)
        head = np.empty((len(features), self.head_.shape[1]), dtype=np.float32)
        for number in self._network_numbers:
            for rows in chunks(np.flatnonzero(blind == number), _QUERY_ROWS):
                head[rows] = self._heads(features[rows]).mean(axis=0)
                votes = self._votes(number, features[rows], head[rows])
                scores[rows] = mixed(self.weights_, self._with_single_best(votes))
        return scores, head

    def _take_in(self, costs: Floats) -> None:
        extended = ExtendedBallots(self.outcomes_, costs)
        self.mean_regret_ = extended.regrets.mean(axis=0, dtype=np.float64)
        for voters in self.voters_:
            voters.outcomes = extended


def _folds(rows: Rows, features: Floats, count: int, rng: np.random.Generator) -> list[Sides]:
    """Return up to `count` (kept, held out) pairs, with each side in random order."""
    n_rows = len(features)
    if n_rows < _FEWEST_ROWS:
        return [(rng.permutation(n_rows), np.arange(0)) for _ in range(count)]
    splitter = rows.splitter
    has_classes = splitter.strata is not None
    if has_classes:
        # Rows with the same features and costs are copies, and would vouch for each other.
        splitter = splitter.with_copies(np.hstack([features, rows.costs]))
    folds = splitter.cross_folds(count, draw_seed(rng))
    return [(rng.permutation(kept), rng.permutation(held_out)) for kept, held_out in folds]
