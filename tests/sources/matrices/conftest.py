from itertools import count

import pytest
from support.running import run_quietly


@pytest.fixture
def judged(tmp_path):
    """Run the baselines alone, on all of a source's folds."""
    numbers = count()

    def judged(**settings):
        defaults = {"selectors": "single_best", "folds": None}
        return run_quietly(tmp_path / f"run{next(numbers)}", **defaults | settings)

    return judged
