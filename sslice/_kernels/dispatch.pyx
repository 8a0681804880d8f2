"""Load the kernels that suit this CPU."""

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

cdef object table = import_module(f"sslice._kernels._{ISA}").table
kernels = (<Kernels*>PyCapsule_GetPointer(table, "sslice._kernels"))[0]
VECTORS = kernels.vectors.decode()
