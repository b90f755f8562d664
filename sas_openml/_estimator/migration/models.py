"""What earlier formats held in place of today's one `Model`.

Their outermost objects are read as bare attributes, from which a `Model` is put together.
"""

from typing import Any

import numpy as np

from sas_openml._estimator.explanation import Explainer
from sas_openml._estimator.model import Model
from sas_openml._estimator.probes import made_up_rows

_BARE = "types:SimpleNamespace"
FORMAT_1 = {
    "sas_openml._estimator.regressor:SelectorRegressor": _BARE,
    "sas_openml._estimator.classifier:SelectorClassifier": _BARE,
    "sas_openml._estimator.deployed:Deployed": _BARE,
}
FORMAT_2 = {
    "sas_openml._estimator.model:Model": _BARE,
    "sas_openml._estimator.model:Router": _BARE,
    "sas_openml._estimator.routers:RouterModel": _BARE,
    "sas_openml._estimator.explanation:Explainer": _BARE,
}


def model_of_format_1(estimator: Any) -> Model:
    """Format 1 held a whole estimator, and no probes."""
    fitted = estimator._deployed
    featurizer = estimator._features
    old = estimator._explainer
    classes = vars(fitted).get("classes")  # a regressor had none
    zeros_and_ones = np.outer([0.0, 1.0], np.ones(len(featurizer.names) or 1))
    return Model(
        featurizer,
        fitted.method,
        tuple(fitted.labels),
        probes=made_up_rows(zeros_and_ones, featurizer.categorical),
        learners=fitted.bags,
        classes=() if classes is None else tuple(classes.tolist()),
        explainer=Explainer(
            old._regions, old._unit, old._scale, old._personas, _arrays(old._known)
        ),
        rows_id=estimator._examples_id,
    )


def model_of_format_2(stored: Any) -> Model:
    """Format 2 held a router, and around it one class with learners or another without."""
    router = stored.router
    parts = router.featurizer, router.method, router.algorithms, stored.probes
    if "bags" not in vars(stored):
        return Model(*parts)
    old = stored.explainer
    return Model(
        *parts,
        learners=stored.bags,
        classes=stored.classes,
        explainer=Explainer(old.regions, old.unit, old.scale, old.personas, _arrays(old.known)),
        rows_id=stored.rows_id,
    )


def _arrays(frame: Any) -> dict[str, Any]:
    names = "row", "target", "best", "persona"
    return {name: frame.iloc[:, position].to_numpy() for position, name in enumerate(names)}
