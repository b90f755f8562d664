"""Find the column that has a role in a log: the one that the user named, or one of a usual name.

A usual name only ever proposes a reading. The modules beside this one ask the user wherever the
data allows another reading with another winner.
"""

import re
from collections.abc import Iterable, Mapping

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.names import find_column, loosely

# Patterns for a column's name, as `words` spells it.
PROMPT = r"(user_|input_)?(prompt|question|query|input|text|instruction|problem|messages)(_text)?"
MONEY = r"(total_)?(cost|price)_(in_)?(usd|eur|gbp|dollars|cents)|usd(_cost)?"
TIME = r"((run|cpu|wall|user|real|solve|solving|total)_?)?(time|seconds|secs?)(_(s|sec|seconds))?"
SCORE = r"score|(is_)?correct|acc(uracy)?|exact_match|reward|quality|passed|success"
OUTCOME = rf"{SCORE}|error|loss|price|rating|grade|f1|bleu|win"
VERDICT = r"(is_)?((un|re)?solved|result|outcome|verdict|status|state|timed?_?out)"
REPLY = r"reply|response|output|completion|answer|prediction|latency|(output_)?tokens"
_USUAL_NAMES = {
    "instance": r"(instance|prompt|question|query|doc|sample|example|item|problem|series)_?id",
    "algorithm": r"(algorithm|algo|model|llm|solver|method|system)(_?(name|id))?",
    "score": SCORE,
    "cost": "loss",
    "price": MONEY,
    "error": r"error_(message|msg|type)|exception|failed",
    "status": r"(run_?)?status(_code)?",
    "split": "split",
    "fold": "fold",
    "segment": "task",
}

Given = Mapping[str, str]
"""The column that the user gave for each role, with --columns. An empty name means none."""


def words(name: str) -> str:
    """Return a name in lower case with underscores: model_name for `Model name` or modelName."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.replace("$", " usd "))
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def called(pattern: str, columns: Iterable[str]) -> list[str]:
    """Return the columns whose `words` match the pattern."""
    return [column for column in columns if re.fullmatch(pattern, words(column))]


def among(wanted: Iterable[str | None], columns: Iterable[str]) -> list[str]:
    """Return the columns that are wanted, whatever their letter case and spacing."""
    loose = {loosely(name) for name in wanted if name}
    return [column for column in columns if loosely(column) in loose]


def check_roles(given: Given) -> None:
    """Refuse a role that does not exist. `test` is none, but names the split to test on."""
    roles = [*_USUAL_NAMES, "test"]
    unknown = [role for role in given if role not in roles]
    if unknown:
        raise InputError(f"--columns has no role {unknown[0]!r}. {did_you_mean(unknown[0], roles)}")


def given_names(given: Given) -> list[str]:
    """Return every name that may be a column's: for solver+version, that and both its parts."""
    return [part for name in given.values() for part in (name, *name.split("+"))]


def find_role(role: str, columns: list[str], given: Given) -> str | None:
    """Return the column that the user gave, or the one of the role's name, or of a usual one."""
    if role in given:
        if not given[role]:
            return None
        return columns[find_column(columns, given[role], role)]
    taken = {words(name) for name in given_names(given)}
    free = [name for name in columns if words(name) not in taken]
    found = called(role, free) or called(_USUAL_NAMES[role], free)
    if len(set(found)) > 1:
        raise InputError(
            f"both {found[0]!r} and {found[1]!r} may be the {role}. Say which, as in "
            f"--columns {role}={found[0]}."
        )
    return found[0] if found else None


def find_parts(role: str, columns: list[str], given: Given) -> list[str]:
    """Return the columns that together name an algorithm or an instance, as solver+version do."""
    written = given.get(role, "")
    if "+" in written and not among([written], columns):
        parts = [part.strip() for part in written.split("+")]
        return [columns[find_column(columns, part, role)] for part in parts]
    found = find_role(role, columns, given)
    return [found] if found else []


def lacking(role: str, columns: list[str], more: str = "") -> InputError:
    """Return the error for a role that no column is known to have."""
    return InputError(
        f"name its {role} with --columns {role}=NAME{more}. It has {listed(columns)}."
    )


def listed(texts: Iterable[object], most: int = 20) -> str:
    """Quote the first few of a user's names or cells, for a message."""
    return ", ".join(repr(str(text)[:40]) for text in list(texts)[:most])
