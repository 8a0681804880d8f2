"""A short run of the plan check, which reaches sizes that no test could allocate. For a longer one:

python tools/fuzz.py --seed SEED --operations OPERATION --plans 1000000
"""

import pytest
from arrays import SEED, cases
from fuzzing.dice import Options
from fuzzing.drawing import OPERATIONS
from fuzzing.planning import PlannedCase


@pytest.mark.parametrize("operation", OPERATIONS)
def test_random_plans_keep_every_rule(operation):
    weight = OPERATIONS[operation][1]
    options = Options(operations=(operation,))
    plans = sum(PlannedCase(SEED, number, options).check() for number in cases(1000 * weight))
    assert plans > 0, "the dry run checked nothing"


@pytest.mark.long
def test_plans_of_calls_that_version_0_2_accepts_keep_every_rule():
    plans = sum(PlannedCase(SEED, number, Options(old_api=True)).check() for number in cases(25_001))
    assert plans > 0, "the dry run checked nothing"
