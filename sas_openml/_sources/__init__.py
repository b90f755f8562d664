"""Load data: OpenML tasks, users' tables, predictions tables and ASlib scenarios."""

from sas_openml._sources.loading import Unusable, load

__all__ = ["Unusable", "load"]
