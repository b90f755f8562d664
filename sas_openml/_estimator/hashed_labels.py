"""A featurizer that recognises its training labels without holding them.

A label can be a text as private as any row, such as a system prompt or an address.
"""

import hashlib
from copy import copy
from dataclasses import replace
from typing import Any, Self

import pandas as pd

from sas_openml._core.arrays import Floats
from sas_openml._core.seeds import digest
from sas_openml._sources.tables.column_kinds import AnyColumn, Labels
from sas_openml._sources.tables.featurizer import Featurizer, loose_label

_HASH_BYTES = 10
"""Short enough to read in an explanation, and long enough that no two labels ever share a hash."""


class HashedCodes:
    """Finds the code of a training label from the label's hash."""

    def __init__(self, labels: list[str], respellings: tuple[tuple[str, str], ...]) -> None:
        # Salted, so that one address has other hashes in other models, and in no ready-made table.
        self._salt = digest(labels).encode()
        self.hashes = [self._hash(label) for label in labels]
        self._exact = {hashed: code for code, hashed in enumerate(self.hashes)}
        for spelling, label in respellings:
            code = self._exact.get(self._hash(label))
            if code is not None:
                self._exact[self._hash(spelling)] = code
        # Where two labels differ only in case or spacing, neither is found loosely.
        loose = pd.Series([self._loose_hash(label) for label in labels])
        self._loose = {hashed: code for code, hashed in loose.drop_duplicates(keep=False).items()}

    def __getitem__(self, label: str) -> int:
        """As in any model, a value that is one label but for case or spacing is that label."""
        code = self._exact.get(self._hash(label))
        return self._loose[self._loose_hash(label)] if code is None else code

    def hash_of(self, label: str) -> str | None:
        """Return what stands for the label, or None if training never had it."""
        try:
            return self.hashes[self[label]]
        except KeyError:
            return None

    def _loose_hash(self, label: str) -> str:
        loose: Any = loose_label(label)
        if isinstance(loose, str):
            return self._hash(loose)
        # A number goes by its value, since 1.50 is 1.5. The prefix tells it from any text.
        return self._hash(f"\0{loose.as_integer_ratio()}")

    def _hash(self, text: str) -> str:
        content = text.encode(errors="surrogatepass")
        return "#" + hashlib.blake2b(content, digest_size=_HASH_BYTES, key=self._salt).hexdigest()


class HashedFeaturizer(Featurizer):
    """Gives the numbers that another featurizer gives, and has hashes for its categories."""

    codes: dict[str, Any]

    @classmethod
    def of(cls, plain: Featurizer) -> Self:
        """Return a copy of `plain` without any text of a training row."""
        hashed = cls.__new__(cls)
        vars(hashed).update(vars(plain))
        respellings = {
            column.name: column.respellings
            for column in plain.types.kept
            if isinstance(column, Labels)
        }
        hashed.codes = {
            name: HashedCodes(labels, respellings.get(name, ()))
            for name, labels in plain.categories.items()
        }
        hashed.categories = {name: codes.hashes for name, codes in hashed.codes.items()}
        hashed.encoding = copy(plain.encoding)
        hashed.encoding.categories = hashed.categories
        columns = tuple(_without_cells(column) for column in plain.types.kept)
        hashed.types = replace(plain.types, kept=columns, notes=())  # notes quote cells
        return hashed

    def encode(self, typed: pd.DataFrame, are_training: bool = False) -> Floats:
        """Replace each label by its hash, and then encode the rows as any featurizer does."""
        hashed = typed.copy(deep=False)
        for name, codes in self.codes.items():
            hashes = typed[name].map(codes.hash_of, na_action="ignore")
            hashed[name] = hashes.astype("category")
        return super().encode(hashed, are_training)


def _without_cells(column: AnyColumn) -> AnyColumn:
    if isinstance(column, Labels):
        return replace(column, remark=None, respellings=())
    return replace(column, remark=None)
