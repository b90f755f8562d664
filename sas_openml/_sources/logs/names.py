"""What the columns of a log are usually called."""

import re
from collections.abc import Iterable, Mapping

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.names import find_column

PROMPT = r"(user_|input_)?(prompt|question|query|input|text|instruction|problem|messages)(_text)?"
MONEY = r"(total_)?(cost|price)_(in_)?(usd|eur|gbp|dollars|cents)|usd(_cost)?"
SCORE = r"score|(is_)?correct|acc(uracy)?|exact_match|reward|quality|passed|success"
OUTCOME = rf"{SCORE}|error|loss|price|rating|grade|f1|bleu|win"
REPLY = r"reply|response|output|completion|answer|prediction|latency|(output_)?tokens"
GIVEAWAY = (
    rf"((gold|correct|true|expected|reference|model)_)?({REPLY}|label|target|solution)s?"
    r"(_(key|index|text|letter))?|gold|expected|reference|ideal|ground_truth|winner"
    rf"|oracle(_.*)?|best_(model|algorithm|solver)|((n|num|mean|avg|max|best)_)?({SCORE})"
)
_ROLES = {
    "instance": r"(instance|prompt|question|query|doc|sample|example|item|problem|series)_?id",
    "algorithm": r"(algorithm|algo|model|llm|solver|method|system)(_?(name|id))?",
    "score": SCORE,
    "cost": "loss",
    "price": MONEY,
    "error": r"error_(message|msg|type)|exception|failed|(run_?)?status(_code)?",
    "split": "split",
    "fold": "fold",
    "segment": "task",
}


def words(name: str) -> str:
    """Return model_name for `Model name` and modelName."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.replace("$", " usd "))
    return re.sub(r"[\W_]+", "_", spaced).strip("_").lower()


def called(pattern: str, columns: Iterable[str]) -> list[str]:
    return [column for column in columns if re.fullmatch(pattern, words(column))]


def check_roles(given: Mapping[str, str]) -> None:
    for role in given.keys() - {*_ROLES, "test"}:
        raise InputError(f"--columns has no role {role!r}. {did_you_mean(role, [*_ROLES, 'test'])}")


def find_role(role: str, columns: list[str], given: Mapping[str, str]) -> str | None:
    """Return the column that the user gave, or the one of the role's name, or of a usual one."""
    if role in given:
        return columns[find_column(columns, given[role], role)] if given[role] else None
    free = [name for name in columns if words(name) not in map(words, given.values())]
    found = called(role, free) or called(_ROLES[role], free)
    if len(set(found)) > 1:
        raise InputError(
            f"both {found[0]!r} and {found[1]!r} may be the {role}. Say which, as in "
            f"--columns {role}={found[0]}."
        )
    return found[0] if found else None
