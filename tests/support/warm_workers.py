"""Hand a run's workers on to the next run, since their imports take longer than most tests.

A test of how workers start or end, or of what a new process sees, is marked `fresh_workers`.
"""

import pytest

from sas_openml._core.kinds import Status
from sas_openml._engine import isolation

_FRESH = isolation.Worker
_idle = []


class _Kept(_FRESH):
    may_go_on = True

    def run(self, job, context):
        self.may_go_on = False
        outcome = super().run(job, context)
        self.may_go_on = outcome.status is Status.OK
        return outcome

    def end(self):
        if not self.may_go_on:
            super().end()
        elif self not in _idle:
            _idle.append(self)


def _warm(context, *imports):
    if context.resources.threads != 1:
        return _FRESH(context, *imports)
    return _idle.pop() if _idle else _Kept(context, *imports)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Not a fixture, which would come after those of a module."""
    is_fresh = item.get_closest_marker("fresh_workers") or item.path.parent.name == "engine"
    isolation.Worker = _FRESH if is_fresh else _warm


def pytest_sessionfinish():
    while _idle:
        _FRESH.end(_idle.pop())
