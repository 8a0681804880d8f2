import pytest

from sslice._runtime.policy import debts_after


@pytest.mark.parametrize(
    ("gains", "debts"),
    [
        pytest.param([5, -4], [0, 0], id="earlier gains excuse a loss"),
        pytest.param([-30, 25, -60], [1, 0, 1], id="a stall now and then costs a few calls"),
        pytest.param([-2, -2, -2, -9], [1, 16, 32, 100], id="lasting losses cost 16 times their length"),
        pytest.param([-10, 1, -10, 1, -10], [1, 0, 16, 0, 100], id="small gains between them change nothing"),
    ],
)
def test_milliseconds_of_work_alone_after_sharing_has_lost(gains, debts):
    assert debts_after([gain * 10**6 for gain in gains]) == [debt * 10**6 for debt in debts]
