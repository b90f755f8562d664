"""Read sources through the private loader, since a run for each of hundreds of cases takes minutes.

Only the tests in tests/sources use this. For a few cases, run `fetch` or `matrix_of` instead.
"""

from sas_openml import Experiment
from sas_openml._sources import load


def read_all(**settings):
    """Return the datasets and matrices of an experiment. One that is unusable has a `reason`."""
    return list(load(Experiment(**settings)))


def read_one(**settings):
    (source,) = read_all(**settings)
    return source
