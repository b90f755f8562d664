"""Turn calls into a table of costs: what a failure costs, and how repeated calls are joined."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sas_openml._config.experiment import Experiment
from sas_openml._core.arrays import Floats, Ints, Mask
from sas_openml._core.clock import penalised, runtime_measure
from sas_openml._core.errors import InputError
from sas_openml._core.loss import Measure
from sas_openml._core.scenario import PENALTY
from sas_openml._sources.logs.calls import Calls
from sas_openml._sources.logs.column_names import TIME, called

_MEAN_COST = Measure("mean cost", cost_name="cost")
_MEAN_SCORE = Measure("mean score", maximize=True, cost_name="score")
_MOST_EMPTY_CELLS = 10_000_000
"""A larger table needs calls for a twentieth of its cells, or a small log could fill memory."""
_FEWEST_AT_LIMIT = 3
"""Fewer runs than this may share the longest time by chance."""


@dataclass(frozen=True)
class CostTable:
    """What each algorithm costs on each instance. A score is negated to make it a cost."""

    costs: Floats
    """Instances x algorithms. Lower is better, and NaN is a call that was never made."""
    prices: Floats | None
    """Instances x algorithms, in money."""
    measure: Measure
    cutoff: float | None
    """The time limit, if the costs are run times."""

    @property
    def measured(self) -> Ints:
        """The positions of the instances that have any result."""
        return np.flatnonzero(~np.isnan(self.costs).all(axis=1))


def tabulate(calls: Calls, experiment: Experiment, notes: list[str]) -> CostTable:
    """Give each failure its cost, and join the calls of one algorithm on one instance."""
    _check_size(calls)
    cutoff = experiment.cutoff or (None if calls.is_score else calls.cutoff)
    if cutoff and calls.is_score:
        raise InputError(
            f"--cutoff is for run times, and in {calls.measure!r} higher is better. Name the "
            "times with --columns cost=NAME."
        )
    if experiment.penalty != PENALTY and not (cutoff or experiment.aslib):
        raise InputError("--penalty counts in time limits. Give the limit with --cutoff SECONDS.")

    failed = _counted_failures(calls, experiment, cutoff)
    if not (cutoff or calls.is_score):
        _check_needs_no_cutoff(calls, failed, experiment)
    costs = _costs(calls, failed, cutoff, experiment.penalty)
    made = ~np.isnan(costs)
    notes += _notes(calls, costs, failed, cutoff, experiment.penalty)
    measure = _MEAN_SCORE if calls.is_score else _MEAN_COST
    return CostTable(
        costs=_table(calls, costs, by_median=bool(cutoff)),
        prices=_prices(calls, failed, made, notes),
        measure=runtime_measure(experiment.penalty) if cutoff else measure,
        cutoff=cutoff,
    )


def _check_size(calls: Calls) -> None:
    n_instances, n_algorithms = calls.shape
    n_calls = len(calls.values)
    if n_instances * n_algorithms > max(_MOST_EMPTY_CELLS, 20 * n_calls):
        raise InputError(
            f"it has {n_algorithms:,} algorithms and {n_instances:,} instances, but only "
            f"{n_calls:,} calls, so few algorithms ever met on an instance. Check --columns "
            "algorithm=NAME, or name the algorithms to compare with --portfolio."
        )


def _counted_failures(calls: Calls, experiment: Experiment, cutoff: float | None) -> Mask:
    """Return the calls that count as failed. Ask about doubtful ones that decide the winner."""
    if experiment.failures == "skip":
        return np.zeros_like(calls.failed)
    if experiment.failures == "count":
        return calls.failed | np.isnan(calls.values)

    def winner_if(failed: Mask) -> str:
        return _winner(calls, _costs(calls, failed, cutoff, experiment.penalty))

    if calls.blank.any():
        if_skipped = winner_if(calls.failed)
        if_counted = winner_if(calls.failed | calls.blank)
        if if_skipped != if_counted:
            raise InputError(
                f"{calls.blank.sum():,} calls have no {calls.measure!r}. If they failed, "
                f"{if_counted!r} is best: pass --failures count. If they were never made or "
                f"judged, {if_skipped!r} is: pass --failures skip."
            )
    retried = _retried(calls)
    if retried.any():
        if_counted = winner_if(calls.failed)
        if_skipped = winner_if(calls.failed & ~retried)
        if if_skipped != if_counted:
            raise InputError(
                f"{retried.sum():,} failed calls were tried again until they worked. If they "
                f"count, {if_counted!r} is best: pass --failures count. If not, {if_skipped!r} "
                "is: delete those rows, or pass --failures skip to leave out all failures."
            )
    return calls.failed


def _retried(calls: Calls) -> Mask:
    """Return the failures that a success followed, if only failed calls were ever made again."""
    if not calls.failed.any():
        return calls.failed
    is_last = ~pd.Series(calls.cells).duplicated(keep="last").to_numpy()
    if not calls.failed[~is_last].all():
        return np.zeros_like(calls.failed)
    return calls.failed & np.isin(calls.cells, calls.cells[~calls.failed])


def _costs(calls: Calls, failed: Mask, cutoff: float | None, penalty: float) -> Floats:
    """Return each call's cost. A call that failed and is not among `failed` is a gap."""
    logged = 0 - calls.values if calls.is_score else calls.values  # a bare minus would give -0
    costs = np.where(calls.failed, np.nan, logged)
    if cutoff:
        # Many logs write the limit itself for a run that was stopped.
        return penalised(costs, failed | (costs >= cutoff), cutoff, penalty)
    if failed.any():
        return np.where(failed, _worst_cost(calls, logged), costs)
    return costs


def _worst_cost(calls: Calls, logged: Floats) -> float:
    """Return what a failure costs: the worst result in the log, or else a score of 0."""
    known = logged[~np.isnan(logged)]
    if not len(known):
        raise InputError("none of its calls has a result.")
    worst = float(known.max())
    # Scores that start at 1 are a rating, whose worst is 1. Others reach down to 0 or their lowest.
    lowest_score = -worst
    starts_at_one = lowest_score == 1 and np.ptp(known) > 0
    return max(worst, 0) if calls.is_score and not starts_at_one else worst


def _check_needs_no_cutoff(calls: Calls, failed: Mask, experiment: Experiment) -> None:
    """Stop where costs may be run times, and what an unsolved run costs is still open."""
    advice = "pass the time limit as --cutoff SECONDS, and an unsolved run costs ten times that"
    if failed.any() and called(TIME, [calls.measure]):
        raise InputError(
            f"{failed.sum():,} runs failed. To give them a cost, {advice}. If an outage stopped "
            "them, pass --failures skip."
        )
    costs = _costs(calls, failed, None, PENALTY)
    worst = float(np.nanmax(costs, initial=0))
    is_worst = costs >= 0.99 * worst
    if failed.any():
        is_open = experiment.failures is None
    else:
        is_open = not calls.has_no_codes and _seem_cut_off(costs, is_worst, worst)
    if not is_open:
        return
    # It matters only if a penalty on the worst calls would change the winner.
    winner = _winner(calls, costs)
    if winner == _winner(calls, np.where(is_worst, PENALTY * costs, costs)):
        return
    if failed.any():
        raise InputError(
            f"{failed.sum():,} calls failed, and whether {winner!r} is best depends on what that "
            f"costs. For run times, {advice}. With --failures count it costs {worst:g}, the most "
            "in the log, and with --failures skip it is left out."
        )
    raise InputError(
        f"{is_worst.sum():,} calls cost about {worst:.4g}, and {winner!r} is best only if they did "
        f"not fail. For run times, {advice}. If that is their true cost, pass --missing '='."
    )


def _seem_cut_off(costs: Floats, is_worst: Mask, worst: float) -> bool:
    """Say whether costs crowd at their highest. Measured times thin out there, without a limit."""
    n_just_below = (costs[~is_worst] > 0.9 * worst).sum()
    if is_worst.sum() < max(_FEWEST_AT_LIMIT, n_just_below):
        return False
    # Costs with few distinct values, such as counts of errors, crowd at each of them.
    lower = costs[costs < 0.99 * worst]
    sample = lower[:: len(lower) // 100 + 1]
    return len(np.unique(sample)) > max(10, len(sample) / 4)


def _winner(calls: Calls, costs: Floats) -> str:
    """Name the algorithm with the lowest mean, on the instances that all have if there are any."""
    table = pd.DataFrame(_table(calls, costs), columns=calls.algorithms)
    complete = table.dropna()
    means = (complete if len(complete) else table).mean()
    return str(means.fillna(np.inf).idxmin())


def _table(calls: Calls, values: Floats, *, by_median: bool = False) -> Floats:
    """Lay the calls' values out as instances x algorithms. ASlib joins run times by the median."""
    is_known = ~np.isnan(values)
    by_cell = pd.Series(values[is_known]).groupby(calls.cells[is_known])
    joined = by_cell.median() if by_median else by_cell.mean()
    table = np.full(calls.shape, np.nan)
    table.flat[joined.index] = joined
    return table


def _prices(calls: Calls, failed: Mask, made: Mask, notes: list[str]) -> Floats | None:
    """Return the table of prices, unless some algorithm has none at all."""
    if calls.prices is None:
        return None
    prices = np.where(made, calls.prices, np.nan)
    n_prices = np.bincount(calls.algorithm, ~np.isnan(prices), minlength=len(calls.algorithms))
    is_priced = n_prices > 0
    if not is_priced.all():
        unpriced = calls.algorithms[is_priced.argmin()]
        notes.append(f"No price is used, as {unpriced!r} has none. If free, write 0.")
        return None
    # Without a price, the instance would be incomplete, and the failure would go untested.
    return _table(calls, np.where(failed & np.isnan(prices), 0, prices))


def _notes(
    calls: Calls, costs: Floats, failed: Mask, cutoff: float | None, penalty: float
) -> list[str]:
    """Say how many calls failed, are gaps or were joined."""
    notes = []
    if cutoff:
        notes.append(
            f"{(costs > cutoff).sum():,} runs are unsolved within the cutoff of {cutoff:g}, and "
            f"each costs {penalty * cutoff:g}."
        )
    elif failed.any():
        worst = 0 - costs[failed][0] if calls.is_score else costs[failed][0]
        notes.append(f"{failed.sum():,} calls failed, and count as the worst result, {worst:g}.")
    made = calls.cells[~np.isnan(costs)]
    if len(made) < len(costs):
        notes.append(f"{len(costs) - len(made):,} calls have no result, and are gaps.")
    repeats = len(made) - len(pd.unique(made))
    if repeats:
        joined = "count by their median" if cutoff else "were averaged with it"
        notes.append(f"{repeats:,} calls repeat another, and {joined}.")
    return notes
