"""The learners, which are the algorithms that a method chooses among, and how they are fitted.

`catalogue` turns an experiment's entry into a `Learner`: one of `strong`, `modern` or `paper`, or
a user's own. `protocols` says which training rows each of its models may see, `fitter` fits those
models and wraps them in a `Bag`, and `fill` puts all learners' predictions side by side.
"""

from sas_openml._config.entry import PORTFOLIOS
from sas_openml._portfolio.bag import Bag
from sas_openml._portfolio.catalogue import LEARNERS, resolve_learner
from sas_openml._portfolio.protocols import TrainingProtocol

__all__ = ["LEARNERS", "PORTFOLIOS", "Bag", "TrainingProtocol", "resolve_learner"]
