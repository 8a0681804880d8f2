"""What the tests of the threads have in common."""

import numpy as np
import pytest
from process import run_in_thread, thread_ids
from threadpoolctl import threadpool_info

import sslice
from sslice._runtime.threads import force_clock

MIB = 1 << 20
# With this tick all calls are back to back, take the least time for their cost, and never lose by sharing.
HOT_TICK_NS = 1
# With this tick every call is a lone one, and its sample shows it to be slow.
LONE_TICK_NS = 200_000

needs_two_threads = pytest.mark.skipif(sslice.get_num_threads() < 2, reason="needs OpenMP and two CPUs")


def uses_libgomp():
    """LLVM's runtime may stand in for it, and never ends its workers."""
    return not any(pool["prefix"] == "libomp" for pool in threadpool_info())


class Observer:
    """Gives the policy a clock that ticks, and from then on sees the threads that sslice starts."""

    def __init__(self, tick_ns=HOT_TICK_NS):
        force_clock(tick_ns)
        self.x = np.arange(4_000_000, dtype=np.int32)
        run_in_thread(int)  # a sanitizer starts a thread of its own with the first
        self.at_first = thread_ids()

    def workers(self):
        return thread_ids() - self.at_first

    def large_call_is_right(self):
        """Make a call that earns a worker by its cost alone."""
        return np.array_equal(sslice.copy(self.x[::-1]), self.x[::-1])
