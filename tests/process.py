"""What Linux reports about this process."""

import contextlib
import os
import re
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def status_bytes(field):
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) << 10


def thread_ids():
    return {int(name) for name in os.listdir("/proc/self/task")}


def thread_count():
    return len(thread_ids())


def thread_status(thread, field):
    return re.search(rf"^{field}:\s*(.*)", Path(f"/proc/self/task/{thread}/status").read_text(), re.M)[1]


def eventually(condition):
    """Whether `condition` comes true, given ample time for other threads to get a core."""
    deadline = time.monotonic() + 20
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.001)
    return True


def threads_during(function, describe=lambda thread: thread):
    """Call `function`, and return the set of new threads seen meanwhile, as `describe` has them."""
    known = thread_ids()
    seen = set()
    done = threading.Event()

    def watch():
        known.add(threading.get_native_id())
        while not done.wait(0.0001):
            with contextlib.suppress(OSError):  # one has just ended
                seen.update(describe(thread) for thread in thread_ids() - known)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        function()
    finally:
        done.set()
        watcher.join()
    assert eventually(lambda: watcher.native_id not in thread_ids())
    return seen


def run_in_thread(function):
    with ThreadPoolExecutor(1) as pool:
        thread, result = pool.submit(lambda: (threading.get_native_id(), function())).result()
    assert eventually(lambda: thread not in thread_ids())
    return result


def run_in_fork(function):
    """Assert that `function` returns true in a forked child, which an alarm ends if it hangs."""
    child = os.fork()
    if child == 0:
        signal.alarm(60)
        try:
            os._exit(0 if function() else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def limit_address_space(spare_bytes):
    """None lifts the limit."""
    limit = resource.RLIM_INFINITY if spare_bytes is None else status_bytes("VmSize") + spare_bytes
    resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
