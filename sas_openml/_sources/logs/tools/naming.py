"""Name each run's algorithm: its model, and the settings in which runs of that model differ."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from sas_openml._core.seeds import digest
from sas_openml._sources.logs.tools.runs import Run

# These leave an algorithm what it is. One that is missing here splits an algorithm in plain sight.
_IGNORED = re.compile(
    r"""(.*_)?(
        seed | shuffle
      | api_?key(_envar)? | (access|secret)_key(_id)? | secret | password | authorization
      | (auth|access|session|bearer|hf)_token
      | batch_size | device(_map)? | gpus | parallelize | parallel_size | gpu_memory_utilization
      | connections | concurrent | concurrency | retries | timeout | cache(_dir|_prompt)?
      | trust_remote_code
    ) | key | token | batch | limit | epochs""",
    re.VERBOSE,
)
# Any other text might be a secret, so a name holds only its hash.
_SHOWN = re.compile(
    r"""(.*_)?(
        revision | effort | verbosity | dtype | quantization | model | pretrained | backend
      | solver | type | mode | file
    )""",
    re.VERBOSE,
)
_PLAIN_TEXT = re.compile(r"[\w./@+-]{1,60}")
_NUMBER = re.compile(r"-?\d{1,9}(\.\d+)?(e-?\d{1,2})?")
_URL = re.compile(r"((?:http|ws)s?://)(?:[^/?#\s]*@)?([^/?#\s]*)\S*")
_HASHED = "#"
_MOST_SHOWN = 4

Settings = dict[str, str]
"""The value of each setting that is set, as a name would show it."""


def algorithm_names(runs: Sequence[Run]) -> tuple[list[str], list[str]]:
    """Return the name of each run's algorithm, and notes."""
    models = [_public(run.model) for run in runs]
    levels = [_levels(run) for run in runs]
    telling: dict[str, set[str]] = defaultdict(set)
    for rivals in _rivals(runs, models):
        telling[models[rivals[0]]] |= _telling_keys([levels[at] for at in rivals])

    names = []
    places: dict[str, str] = {}
    for run, model, own in zip(runs, models, levels, strict=True):
        settings = {key: value for level in own for key, value in level.items()}
        shown = _shortened({key: settings[key] for key in telling[model] if key in settings})
        # There are no commas, since those separate the names in --portfolio.
        words = [key if value == "true" else f"{key}={value}" for key, value in shown.items()]
        name = f"{model} ({' '.join(words)})" if words else model
        names.append(name)
        if any(value.startswith(_HASHED) for value in shown.values()):
            places.setdefault(name, run.place)
    return names, [f"{name!r} is {place}." for name, place in places.items()]


def _shortened(settings: Settings) -> Settings:
    """Return at most `_MOST_SHOWN` settings, of which the last may be a hash of the rest."""
    pairs = sorted(settings.items())
    if len(pairs) <= _MOST_SHOWN:
        return dict(pairs)
    return dict(pairs[: _MOST_SHOWN - 1]) | {"others": _hashed(pairs[_MOST_SHOWN - 1 :])}


def _public(model: str) -> str:
    """Return a model's name without any key. It may be an address or a command, which hold keys."""
    if model.startswith("exec:"):
        model = re.split(r"\s+-|\s+\S+=", model)[0]
    return _URL.sub(r"\1\2", model)


def _levels(run: Run) -> list[Settings]:
    """Return a run's levels of settings. The last is the model's full name, as a hash."""
    levels = [dict(_flattened(level)) for level in run.settings]
    return [*levels, {"id": _hashed(run.model)}]


def _rivals(runs: Sequence[Run], models: Sequence[str]) -> set[tuple[int, ...]]:
    """Return the sets of one model's runs that share an instance, and so would be averaged."""
    by_instance = defaultdict(list)
    for at, run in enumerate(runs):
        for instance in run.prompts:
            by_instance[models[at], instance].append(at)
    return {tuple(rivals) for rivals in by_instance.values() if len(rivals) > 1}


def _telling_keys(runs: Sequence[Sequence[Settings]]) -> set[str]:
    """Return the keys that differ on the first level, and then among runs that agree on it."""
    runs = [levels for levels in runs if levels]
    if len(runs) < 2:
        return set()
    firsts = [levels[0] for levels in runs]
    all_keys = {key for first in firsts for key in first}
    keys = {key for key in all_keys if len({first.get(key) for first in firsts}) > 1}
    alike = defaultdict(list)
    for first, *later in runs:
        alike[frozenset(first.items())].append(later)
    return keys.union(*map(_telling_keys, alike.values()))


def _flattened(settings: Mapping[str, Any], start: str = "") -> Iterator[tuple[str, str]]:
    """Yield each setting that is set and matters, as its dotted key and the value to show."""
    for key, value in settings.items():
        last_part = key.rpartition(".")[2]
        words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", last_part).lower()
        if value in (None, "", [], {}) or _IGNORED.fullmatch(words):
            continue
        if isinstance(value, dict):
            yield from _flattened(value, f"{start}{key}.")
        else:
            yield start + key, _shown(words, value)


def _shown(key: str, value: Any) -> str:
    """Spell a setting's value for a name, alike whether it was logged as text or not."""
    text = str(value)
    if text.lower() in ("true", "false"):
        return text.lower()
    if _SHOWN.fullmatch(key) and _PLAIN_TEXT.fullmatch(text):
        return text
    if _NUMBER.fullmatch(text):
        return repr(float(text)).removesuffix(".0")
    return _hashed(value)


def _hashed(value: Any) -> str:
    return _HASHED + digest(value)[:6]
