"""Read sources as a run does, without the run: there are hundreds of cases, and each is quick."""

from sas_openml import Experiment
from sas_openml._sources import load


def read_all(**settings):
    """Return the datasets and matrices of an experiment. One that is unusable has a `reason`."""
    return list(load(Experiment(**settings)))


def read_one(**settings):
    (source,) = read_all(**settings)
    return source
