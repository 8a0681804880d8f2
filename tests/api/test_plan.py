import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from arrays import assert_same, noise

from sslice import Plan


def test_a_plan_describes_itself():
    plan = Plan([4, 5, 6], np.s_[-1, None, ::-2, np.int8(1) : 3])
    assert (plan.input_shape, plan.output_shape) == ((4, 5, 6), (1, 3, 2))
    assert (plan.starts, plan.counts, plan.steps) == ((3, 4, 1), (1, 3, 2), (1, -2, 1))
    assert plan.index == np.s_[-1, None, ::-2, 1:3]
    assert repr(plan) == "<Plan (4, 5, 6)[-1, None, ::-2, 1:3] -> (1, 3, 2)>"


def test_plans_that_do_the_same_are_equal():
    plan = Plan((4, 5), np.s_[1:, 2:3])
    assert len({plan, Plan((4, 5), np.s_[-3:9, ..., 2::7]), Plan(plan.input_shape, plan.index)}) == 1
    assert plan not in [Plan((4, 5), np.s_[1:, 2]), Plan((4, 6), plan.index), Plan((4, 5), np.s_[1:, 3:4]), 1]


def test_a_plan_is_immutable():
    plan = Plan((4,), 1)
    plan.__init__((9,), 2)
    with pytest.raises(AttributeError):
        plan.index = ()
    assert plan == Plan((4,), 1)


def test_call_arguments():
    plan, x, out = Plan((2,), np.s_[::-1]), np.array([1, 2]), np.empty(2, int)
    assert plan(x=x, out=None).tolist() == plan(x, **{"".join("out"): out}).tolist() == [2, 1]
    for arguments, keywords in [((), {}), ((x, out), {}), ((x,), {"into": out}), ((), {"out": out})]:
        with pytest.raises(TypeError):
            plan(*arguments, **keywords)


@pytest.mark.skipif(
    sys.version_info >= (3, 16), reason="plans take on vectorcall only where it has been tested"
)
def test_a_vectorcall_does_what_the_ordinary_call_does():
    have_vectorcall = 1 << 11
    assert Plan.__flags__ & have_vectorcall
    plan, x = Plan((2, 3), np.s_[1, ::-1]), np.arange(6).reshape(2, 3)
    for call in (plan, plan.__call__):
        out = np.zeros(3, x.dtype)
        assert call(x, out=out) is out
        assert call(x).tolist() == call(x=x).tolist() == out.tolist() == [5, 4, 3]


def test_one_plan_serves_many_threads_dtypes_and_layouts():
    plan = Plan((200, 200, 3), np.s_[10:, ::-1, ::-1])

    def run(seed):
        x = noise(np.random.default_rng(seed), plan.input_shape, ["u1", "u2", "u8"][seed % 3])
        for view in (x, x.transpose(1, 0, 2)) * 5:
            assert_same(plan(view), view[plan.index])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(run, range(12)))
