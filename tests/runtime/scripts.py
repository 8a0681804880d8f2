"""What the scripts that test the threads have in common."""

import pytest

import sslice

needs_two_threads = pytest.mark.skipif(sslice.get_num_threads() < 2, reason="needs OpenMP and two CPUs")

# Defines `works()`, a job large enough to wake the team, and `started()`, the threads added since.
PRELUDE = """
        import os, time, numpy as np, sslice
        from process import *
        from sslice._runtime.threads import force_threads
        x = np.arange(4_000_000, dtype=np.int32)
        works = lambda: np.array_equal(sslice.Tensor(x[None])[:, ::-1].numpy()[0], x[::-1])
        run_in_thread(int)  # a sanitizer starts a thread of its own with the first
        at_first = thread_ids()
        workers = lambda: thread_ids() - at_first
        started = lambda: len(workers())
"""
