"""The real thread policy on simulated computers. Run this file to print the table in docs/threads-design.md.

A simulated computer has idle cores, a time to start a thread, and a memory that some number of cores
saturate. Its workers follow the rules of sslice/_runtime/team.pyx. No real time is read anywhere.
"""

import itertools
import math
import statistics
from dataclasses import dataclass

from sslice._runtime.policy import Policy

US, MS = 1000, 1_000_000  # in nanoseconds
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30

# These three are about what a virtual machine with two Zen 5 cores takes.
WAKE_CALL_NS = 8 * US  # the caller's time in the system call that wakes the leader
HANDOFF_NS = 1500  # from an offer to a worker that is awake until it begins
OFFER_NS = 200  # the caller's time on each offer

LINGER_NS = 100 * US  # workers that have had no job for this long end their burst
TILE_BYTES = 8 * KIB
PAUSES = {"lone": 5 * MS, "hot": 1 * US}


@dataclass(frozen=True)
class Computer:
    cores: int = 2
    start_ns: int = 35 * US  # to start a thread, and for a sleeping one to be running after a wake
    saturating: int = 12  # the cores that use up the memory's bandwidth


@dataclass(frozen=True)
class Load:
    """A call that reads and writes `nbytes`."""

    nbytes: int
    bytes_per_ns: float = 10  # that one core moves
    task: int = 1

    @property
    def cost(self):
        return 2 * self.nbytes

    @property
    def tiles(self):
        return math.ceil(self.nbytes / TILE_BYTES)

    @property
    def serial_ns(self):
        return self.cost / self.bytes_per_ns


class Program:
    """A thread that makes calls, with its workers and its clock."""

    def __init__(self, computer):
        self.computer = computer
        self.policy = Policy()
        self.now_ns = 0
        self.width = 2  # the threads that the open region serves, counting the caller
        self.leader = "asleep"
        self.ready_ns = 0  # when the workers can next begin
        self.idle_since_ns = 0
        self.counts = []  # the threads of each call
        self.samples = 0

    def pause(self, pause_ns):
        self.now_ns += pause_ns

    def _awake_threads(self):
        if self.leader == "awake" and self.now_ns - self.idle_since_ns > LINGER_NS:
            self.leader = "asleep" if self.width == 2 else "absent"
            self.width = 2
        return self.width if self.leader == "awake" else 1

    def _offer(self, threads):
        """Charge the caller for its offers, and return when the workers begin."""
        start_ns = self.computer.start_ns
        if self._awake_threads() == 1:
            if self.leader == "absent":
                self.now_ns += start_ns
                self.ready_ns = self.now_ns
            else:
                self.ready_ns = self.now_ns + start_ns
                self.now_ns += WAKE_CALL_NS
            self.leader = "awake"
        self.now_ns += (threads - 1) * OFFER_NS
        if threads > self.width:  # no member of a region begins until all have started
            self.ready_ns = max(self.ready_ns, self.now_ns) + (threads - self.width) * start_ns
            self.width = threads
        return max(self.ready_ns, self.now_ns + HANDOFF_NS)

    def _share(self, work_ns, threads):
        """Run work on `threads`, and return the caller's part of it and its time on that."""
        workers_begin_ns = self._offer(threads)
        alone_ns = min(workers_begin_ns - self.now_ns, work_ns)
        speed = min(threads, self.computer.saturating)
        own_ns = alone_ns + (work_ns - alone_ns) / speed
        own_part = (alone_ns + (work_ns - alone_ns) / threads) / work_ns
        self.now_ns += own_ns
        self.idle_since_ns = max(self.now_ns, self.ready_ns)
        return own_part, own_ns

    def call_on(self, load, threads):
        """Return the time of a call on a fixed number of threads."""
        start_ns = self.now_ns
        if threads == 1:
            self.now_ns += load.serial_ns
        else:
            self._share(load.serial_ns, threads)
        return self.now_ns - start_ns

    def call(self, load, stall_ns=0):
        """Return the time of a call under the policy. If it is shared, a worker holds it up by `stall_ns`."""
        start_ns = self.now_ns
        tile_ns = load.serial_ns / load.tiles
        sample_tiles = self.policy.begin_job(
            int(start_ns), load.task, load.tiles, load.cost, self._awake_threads(), self.computer.cores
        )
        if sample_tiles:
            self.samples += 1
            self.now_ns += 2 * sample_tiles * tile_ns
            self.policy.note_sample(int(sample_tiles * tile_ns))
        tiles_left = load.tiles - 2 * sample_tiles
        threads = self.policy.choose_threads()
        if threads == 1:
            self.now_ns += tiles_left * tile_ns
        else:
            own_part, own_ns = self._share(tiles_left * tile_ns, threads)
            self.policy.note_share(threads, max(round(own_part * tiles_left), 1), int(own_ns))
            self.now_ns += stall_ns
        self.policy.end_job(int(self.now_ns))
        self.counts.append(threads)
        return self.now_ns - start_ns


def policy_ns(computer, load, scene):
    """Return the mean time of a call from the very first on, over at least 20 calls or 50 ms of a loop."""
    program = Program(computer)
    calls = 20 if scene == "lone" else max(20, int(50 * MS / load.serial_ns))
    times = []
    for _ in range(calls):
        program.pause(PAUSES[scene])
        times.append(program.call(load))
    return statistics.fmean(times)


def fixed_ns(computer, load, scene, threads):
    """Return the time of a call on that many threads, once a loop has no starts left to pay for."""
    program = Program(computer)
    program.call_on(load, threads)
    program.now_ns = max(program.now_ns, program.ready_ns)
    program.pause(PAUSES[scene])
    return program.call_on(load, threads)


def ratios(computer, load, scene):
    """Return the policy's time as a multiple of the best fixed count's, and of one thread's."""
    counts = range(1, min(computer.cores, load.tiles) + 1)
    best_ns = min(fixed_ns(computer, load, scene, threads) for threads in counts)
    ours_ns = policy_ns(computer, load, scene)
    return ours_ns / best_ns, ours_ns / load.serial_ns


def is_kept_in_cache(load, scene):
    """Whether the policy keeps this call on one core for the sake of its cache, which is not simulated.

    The bound is a little over the policy's 100 µs, which applies to what is left after a sample.
    """
    return scene == "lone" and load.serial_ns < 110 * US


def settings(cores):
    """Return every computer of that many cores, with every load from 64 KiB to 1 GiB."""
    sizes = [int(64 * KIB * 2 ** (step / 4)) for step in range(57)]
    grid = itertools.product([15 * US, 25 * US, 35 * US, 50 * US], [2, 4, 8, 12], sizes, [10, 40])
    return [
        (Computer(cores, start_ns, saturating), Load(nbytes, bytes_per_ns))
        for start_ns, saturating, nbytes, bytes_per_ns in grid
    ]


def main():
    print("| Cores | Calls | Mean, of the best count | Worst, of the best count | Worst, of one thread |")
    print("| ---: | --- | ---: | ---: | ---: |")
    for cores in (2, 8, 64):
        rows = {}
        for scene, (computer, load) in itertools.product(PAUSES, settings(cores)):
            calls = "lone, under 110 µs" if is_kept_in_cache(load, scene) else scene
            rows.setdefault(calls, []).append(ratios(computer, load, scene))
        for calls, found in rows.items():
            of_best, of_one = zip(*found, strict=True)
            mean = statistics.geometric_mean(of_best)
            print(f"| {cores} | {calls} | {mean:.2f} | {max(of_best):.2f} | {max(of_one):.2f} |")


if __name__ == "__main__":
    main()
