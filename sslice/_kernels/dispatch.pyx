"""Load the kernels and the planner that suit this CPU."""

from cpython.pycapsule cimport PyCapsule_GetPointer

import os
from importlib import import_module


cdef extern from "cpu.h":
    bint cpu_has_avx2()
    bint cpu_has_avx512()

AVAILABLE_ISAS = ("baseline",) + ("avx2",) * bool(cpu_has_avx2()) + ("avx512",) * bool(cpu_has_avx512())
ISA = os.environ.get("SSLICE_ISA") or AVAILABLE_ISAS[len(AVAILABLE_ISAS) - 1]
if ISA not in AVAILABLE_ISAS:
    raise ImportError(f"SSLICE_ISA={ISA} is not available: this CPU has {', '.join(AVAILABLE_ISAS)}")


cdef void* load(str name) except NULL:
    return PyCapsule_GetPointer(import_module(f"sslice._kernels.{name}_{ISA}").exported, "sslice._kernels")


kernels = (<Kernels*>load("_entry"))[0]
planner = (<Planner*>load("plan._planner"))[0]
VECTORS = kernels.vectors.decode()
