"""The methods of a run, and the units that put them to one fold."""

from dataclasses import dataclass, field

from sas_openml._config.spec import Need
from sas_openml._core.seeds import derive_seed, digest
from sas_openml._run.filling.fillers import Filled
from sas_openml._run.judging.units import MethodUnit
from sas_openml._run.units import Entrant, Terms, Unit

Place = tuple[str, int, int]
"""A dataset, a repeat and a fold."""


@dataclass
class Hearing:
    """A fold's method units, and where their results will be."""

    units: list[Unit] = field(default_factory=list)
    keys: dict[str, list[str]] = field(default_factory=dict)
    """For each label, its key under each seed."""
    control: str | None = None


@dataclass(frozen=True)
class Panel:
    methods: tuple[Entrant, ...]
    control: Entrant | None
    seeds: range

    def given(self, has_predictions: bool) -> "Panel":
        able = (m for m in self.methods if has_predictions or Need.PREDICTIONS not in m.spec.needs)
        return Panel(tuple(able), self.control, self.seeds)

    @property
    def titles(self) -> list[str]:
        labels = [method.label for method in self.methods] * len(self.seeds)
        return labels + ([self.control.label] if self.control else [])

    def hearing(self, place: Place, filled: Filled, terms: Terms) -> Hearing:
        assert filled.scenario is not None
        hearing, given = (
            Hearing(keys={m.label: [] for m in self.methods}),
            (filled.scenario, filled.prices),
        )
        for seed in self.seeds:
            for variants in self._fits():
                own_seed = derive_seed(derive_seed(seed, *place), variants[0].spec.name)
                unit = MethodUnit(tuple(variants), *given, own_seed, terms)
                hearing.units.append(unit)
                for method in variants:
                    hearing.keys[method.label].append(unit.key(method))
        if self.control:
            seed = derive_seed(self.seeds[0], *place, "control")
            unit = MethodUnit((self.control,), filled.scenario, None, seed, terms, True)
            hearing.units.append(unit)
            hearing.control = unit.key(self.control)
        return hearing

    def _fits(self) -> list[list[Entrant]]:
        """Methods that agree on all that shapes the fit share one."""
        fits: dict[str, list[Entrant]] = {}
        for method in self.methods:
            spec = method.spec
            shaping = {k: v for k, v in spec.params.items() if k not in spec.predict_params}
            fit = spec.label if method.search else digest(method.identity, shaping)
            fits.setdefault(fit, []).append(method)
        return list(fits.values())
