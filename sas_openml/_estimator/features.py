"""The featurizer, under its earlier name."""

from sas_openml._sources.tables.featurizer import Featurizer

Features = Featurizer
