"""Have the engine check the plans of a drawn call, on arrays that have no memory.

Reading or printing such an array is a crash. So none leaves `find_violation`, not even in a traceback,
whose arguments pytest would print.
"""

import traceback
from importlib import import_module
from types import SimpleNamespace

import numpy as np
from machine import machine

import sslice
from fuzzing.dice import Dice
from fuzzing.drawing import draw_call, draw_machine, draw_operation

INSTRUCTION_SETS = ["baseline", "avx2", "avx512", "neon"]
# Drawing a call takes far longer than planning it, so each is planned for many machines.
MACHINES_PER_CALL = 8
BUFFER_SPACING = 1 << 54  # This is more than any call's buffers span.


class PlannedCase:
    """One case of the plan check."""

    def __init__(self, seed, number, options):
        self.dice = Dice(seed, number, options._replace(has_memory=False, large_share=0))
        self.name = f"plan case {number} of seed {seed}"
        self.operation = draw_operation(self.dice)
        self.machines = [draw_machine(self.dice) for _ in range(MACHINES_PER_CALL)]
        self.call = draw_call(self.dice, self.operation)
        self.plans = 0

    def __str__(self):
        return f"{self.name}: {self.call}"

    def check(self):
        """Raise if a plan breaks a rule. Return the number of plans that were checked."""
        violation = self.find_violation()
        if violation:
            raise AssertionError(f"{violation}{self}")
        return self.plans

    def find_violation(self):
        # The import is late so that the differential fuzzer also runs on versions without this hook.
        dry_run = import_module("sslice._engine.checking").dry_run
        call = self.call
        arrays = memoryless_arrays(self.dice, call)
        function = getattr(sslice, call.function)
        first_argument = call.first_argument(arrays[:-1])
        keywords = call.arguments | {"out": arrays[-1]}
        for settings in self.machines:
            with machine(**settings):
                for isa in INSTRUCTION_SETS:
                    try:
                        with dry_run(isa, arrays) as report:
                            function(first_argument, **keywords)
                    except Exception:
                        return f"for {isa} on {settings}:\n{traceback.format_exc()}"
                    self.plans += report.plans
        return None


def memoryless_bytes(address, length):
    interface = {"version": 3, "shape": (length,), "typestr": "|u1", "data": (address, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface))


def memoryless_arrays(dice, call):
    """The inputs and then `out`, in buffers that lie far apart, at addresses that no process has."""
    buffers = {}
    for buffer, (low, high) in call.buffer_extents().items():
        misalignment = dice.pick([0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 4088])
        address = (buffer + 8) * BUFFER_SPACING + misalignment
        buffers[buffer] = memoryless_bytes(address, high - low + 1), -low
    return [layout.view(*buffers[layout.buffer]) for layout in call.layouts()]
