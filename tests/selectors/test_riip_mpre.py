"""The performance space of `sas`, against the papers' worked values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sas_openml import InputError
from sas_openml.selectors import riip_mpre


@pytest.mark.parametrize(
    ("target", "errors", "expected"),
    [
        (10, [9, 1], [0.0111, 0.9]),
        (10, [8.5, 1.5], [0.0265, 0.85]),
        (10, [4.5, 5], [0.55, 0.45]),
        (10, [0.9, 0.1], [0.1011, 0.99]),
        (5, [0.9, 0.1], [0.0911, 0.98]),
        (5, [0, 2], [1, 0]),
        (5, [0, 0], [1, 1]),
        (5, [4, 70], [0.2, 0]),
    ],
)
def test_riip_mpre_worked_values(target, errors, expected):
    assert riip_mpre([errors], [target], bounds=(0, 10))[0] == pytest.approx(expected, abs=5e-5)


def test_riip_mpre_other_forms():
    assert riip_mpre([[1, 2], [1, 1]], [0, 4]) == pytest.approx(
        np.array([[0.75, 0.25], [0.75] * 2])
    )
    assert riip_mpre([[1, 2], [8, 10]]) == pytest.approx(np.array([[0.9, 0.4], [0.2, 0]]))
    proposal = riip_mpre([[1, 3]], [5], bounds=(0, 10), predictions=[[6, 2]])
    assert proposal[0] == pytest.approx([5 / 6, 5 / 8 / 3])


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=5), st.floats(-20, 20))
def test_riip_mpre_is_bounded_and_keeps_the_order(errors, target):
    values = riip_mpre([sorted(errors)], [target], bounds=(0, 10))[0]
    assert values.min() >= 0 and values.max() <= 1 and (np.diff(values) <= 0).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[-1, 1]], [0]), "negative"),
        (([[1, 1]], [0], (3, 1)), "lower < upper"),
        (([[1, 1]], [0, 1]), "target has shape"),
        (([[1, 1]], None, (0, 1)), "need a target"),
    ],
)
def test_riip_mpre_refuses_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        riip_mpre(*arguments)
