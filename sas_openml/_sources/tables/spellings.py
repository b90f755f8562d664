"""Find labels that are one label in several spellings, such as Yes and yes."""

import numpy as np
import pandas as pd

from sas_openml._sources.names import loosely
from sas_openml._sources.tables.evidence import Target

_SHORTEST_WORD = 3  # shorter labels are codes, in which "a" and "A" may differ


def respellings(labels: pd.Categorical, target: Target | None) -> dict[str, str]:
    """Map each rarer spelling to the commonest. Case, spacing and a final stop do not count.

    In codes such as a and A, case may count. They stay apart if their targets differ, and where
    there is no target to show that, if no label is as long as a word.
    """
    spellings = pd.DataFrame({"label": labels.categories})
    spellings["key"] = [loosely(label).removesuffix(".") for label in labels.categories]
    is_shared = spellings["key"].duplicated(keep=False).to_numpy()
    if not is_shared.any():
        return {}
    if target is None:
        are_codes = spellings["key"].str.len().max() < _SHORTEST_WORD
    else:
        codes = np.where(is_shared[labels.codes], labels.codes, -1)
        keys = spellings["key"].factorize()[0][labels.codes]
        are_codes = target.differs_by(codes, within=keys)
    if are_codes:
        return {}
    spellings["rows"] = labels.value_counts().to_numpy()
    by_use = spellings.sort_values("rows", ascending=False, kind="stable")
    usual = by_use.groupby("key")["label"].transform("first")
    is_rarer = by_use["label"] != usual
    return dict(zip(by_use["label"][is_rarer], usual[is_rarer], strict=True))
