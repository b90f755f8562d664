"""One encoder's share of the vote: three neighbourhoods among the rows that it was trained on."""

import numpy as np

from sas_openml._core.arrays import Floats, Ints
from sas_openml.selectors._plus.neighbourhoods import Leaves, Nearest
from sas_openml.selectors._plus.outcomes import Costs, Outcomes, SignedErrors
from sas_openml.selectors._plus.vote import vote


class Voters:
    """A query's neighbours in the embedding, by its features, and by features and head together."""

    NEIGHBOURHOODS = 3

    def __init__(
        self,
        rows: Ints,
        features: Floats,
        embedding: Floats,
        features_and_head: Floats,
        log_regrets: Floats,
        outcomes: Costs | SignedErrors,
        k: int,
        trees: int,
        rng: np.random.Generator,
    ) -> None:
        self.outcomes: Outcomes = outcomes
        self.by_embedding = Nearest(embedding, rows, k)
        self.by_features = Leaves(
            features, outcomes.profiles, rows, trees=trees, leaf_size=3, max_features=0.7, rng=rng
        )
        self.by_head = Leaves(
            features_and_head,
            log_regrets,
            rows,
            trees=trees,
            leaf_size=5,
            max_features=0.33,
            rng=rng,
        )

    def __call__(
        self, features: Floats, embedding: Floats, head: Floats, head_at_training: Floats
    ) -> Floats:
        """Return votes x queries x algorithms mean costs: each ballot in each neighbourhood."""
        neighbourhoods = (
            self.by_embedding(embedding),
            self.by_features(features),
            self.by_head(np.hstack([features, head])),
        )
        return np.concatenate(
            [vote(weights, self.outcomes, head_at_training, head) for weights in neighbourhoods]
        )
