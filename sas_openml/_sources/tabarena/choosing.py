"""Choose which of TabArena's hundreds of configurations make the portfolio.

A learner is a family's best configuration, which is chosen anew in each fold. One choice for all
folds would leak, since a fold's test rows are validation rows of the others.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from sas_openml._core.errors import InputError, did_you_mean
from sas_openml._sources.tabarena.reader import Config

_OF_A_LONE_FAMILY = 5
"""One family's best alone would leave nothing to choose among, so it gives this many."""


@dataclass(frozen=True)
class Learner:
    """One column of the matrix."""

    label: str
    name: str
    """A family, or one configuration."""
    place: int = 0
    """0 for the best of the configurations that `name` covers, 1 for the second and so on."""

    def covers(self, config: Config) -> bool:
        return self.name in (config.family, config.name)


def check_names(picked: Iterable[str], configs: Iterable[Config]) -> None:
    """Refuse a name in `--portfolio` that no task has."""
    pairs = {(config.family, config.name) for config in configs}
    families = sorted({family for family, _ in pairs})
    known = dict.fromkeys([*families, *sorted(name for _, name in pairs)])
    for name in picked:
        if name not in known:
            raise InputError(
                f"--portfolio picks among TabArena's families and configurations, and none is "
                f"called {name!r}. {did_you_mean(name, known)}"
            )


def portfolio_of(configs: Sequence[Config], picked: Sequence[str] | None) -> list[Learner]:
    """Return a task's learners: those `picked` that it has, or else one for each family."""
    names = picked or sorted({config.family for config in configs})
    wanted = [Learner(name, name) for name in names]
    learners = [learner for learner in wanted if any(map(learner.covers, configs))]
    if len(learners) == 1:
        (lone,) = learners
        by_fold = Counter(config.fold for config in configs if lone.covers(config))
        places = range(min(_OF_A_LONE_FAMILY, max(by_fold.values())))
        learners = [Learner(f"{lone.name} #{place + 1}", lone.name, place) for place in places]
    if len(learners) < 2:
        raise InputError(
            "it has fewer than two configurations to choose among. Add another method's folder "
            "with --tabarena, or name more in --portfolio."
        )
    return learners


def choose(
    learners: Sequence[Learner],
    configs: Sequence[Config],
    validation_cost: Callable[[Config], float],
) -> dict[str, Config]:
    """Return each learner's configuration on one fold, by label, where it has a usable one."""
    candidates = [config for config in configs if any(one.covers(config) for one in learners)]
    costs = {config: validation_cost(config) for config in candidates}
    usable = [config for config in candidates if math.isfinite(costs[config])]
    best_first = sorted(usable, key=lambda config: (costs[config], config.name))
    chosen = {}
    for learner in learners:
        its_own = [config for config in best_first if learner.covers(config)]
        if learner.place < len(its_own):
            chosen[learner.label] = its_own[learner.place]
    return chosen


def how_chosen(learners: Sequence[Learner], configs: Sequence[Config], cost_name: str) -> str:
    """Return a sentence for the report on what the learners are."""
    families = {config.family for config in configs if config.family != config.name}
    rule = f"the lowest {cost_name} on the training rows of each outer fold"
    if any(learner.place for learner in learners):
        return f"The learners were the configurations of {learners[0].name} with {rule}."
    if any(learner.name in families for learner in learners):
        return f"Each family of models was represented by its configuration with {rule}."
    return "Each learner was one fixed configuration."
