"""A short run of the differential fuzzer. After a crash, this finds the case:

python tools/fuzz.py --seed SEED --operations OPERATION
"""

import pytest
from arrays import SEED, cases
from fuzzing.comparing import ComparedCase
from fuzzing.dice import Options
from fuzzing.drawing import OPERATIONS


@pytest.mark.parametrize("operation", OPERATIONS)
def test_random_calls_agree_with_numpy(operation):
    weight = OPERATIONS[operation][1]
    for number in cases(3000 * weight):
        ComparedCase(SEED, number, Options(operations=(operation,))).check()


@pytest.mark.long
@pytest.mark.process
def test_large_calls_agree_with_numpy():
    for number in cases(10):
        ComparedCase(SEED, number, Options(large_share=1)).check()


@pytest.mark.long
def test_calls_that_version_0_2_accepts_agree_with_numpy():
    """That version overran its stage in cases 12,548 and 20,910 of seed 0."""
    for number in cases(25_001):
        ComparedCase(SEED, number, Options(old_api=True)).check()
