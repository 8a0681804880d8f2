"""Compile the Cython modules, and the kernels once for each instruction set of the target.

SSLICE_DEBUG=1 keeps debug symbols, restores Cython's checks, checks every plan in full, and writes
annotated HTML under build/.
"""

import os
import sysconfig
import tempfile
from pathlib import Path

import Cython
import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

DEBUG = os.environ.get("SSLICE_DEBUG") == "1"

PLATFORM = sysconfig.get_platform()  # the target's, even in a cross build
# Apple's compiler makes both halves of a universal2 build in one run, and x86 flags suit only one.
UNIVERSAL = PLATFORM.endswith("universal2")
X86 = UNIVERSAL or PLATFORM.endswith(("x86_64", "amd64"))


def on_x86(*flags: str) -> list[str]:
    return [word for flag in flags if X86 for word in (["-Xarch_x86_64", flag] if UNIVERSAL else [flag])]


# sslice/_kernels/cpu.h checks the CPU for the same features.
ISA_FLAGS = {"baseline": []}
if X86:
    ISA_FLAGS["avx2"] = on_x86("-mavx2", "-mf16c")
    ISA_FLAGS["avx512"] = on_x86("-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vbmi")

# Fused multiply-adds would make complex squares depend on the instruction set.
FLAGS = ["-ffp-contract=off", "-fno-strict-aliasing", "-Wall", "-g" if DEBUG else "-g0"]
FLAGS += ["-DCHECKED=1"] if DEBUG else []
# Indirect jumps are predicted badly, and in some virtual machines not at all.
FLAGS += ["-fno-plt", "-fno-jump-tables"]
# GCC's inline memset of a new Tensor, and its vector copies of structs just written, each stall a small call.
CALL_FLAGS = ["-fno-builtin-memset", "-fno-tree-slp-vectorize"]
# Outside the kernels, -O3 is no quicker and adds 100 kB to a wheel.
CALL_FLAGS += ["-O2"]
# A kernel is specialised by inlining it with constant arguments, so inlining is not left to chance.
KERNEL_FLAGS = [
    "-O3",
    "-DCYTHON_INLINE=inline __attribute__((always_inline))",
    "-falign-loops=64",
    "-fno-tree-slp-vectorize",
]

DIRECTIVES = {
    "language_level": 3,
    "cdivision": True,
    "infer_types": True,  # a local takes the C type of what it is given
    "boundscheck": DEBUG,
    "wraparound": False,
    "initializedcheck": DEBUG,
    "binding": False,  # built-in functions are called faster than Cython's own
    "embedsignature": True,
    "embedsignature.format": "clinic",
    "auto_pickle": False,
    "autotestdict": False,
    "freethreading_compatible": True,
}


def module(name: str, source: str, flags: list[str]) -> Extension:
    return Extension(
        name,
        [source],
        include_dirs=["sslice/_runtime", "sslice/_kernels", numpy.get_include()],
        define_macros=[
            ("NPY_NO_DEPRECATED_API", "NPY_2_0_API_VERSION"),
            ("NPY_TARGET_VERSION", "NPY_2_0_API_VERSION"),
        ],
        extra_compile_args=FLAGS + on_x86("-DX86_KERNELS") + flags,
        extra_link_args=["-pthread"],  # before glibc 2.34, pthread_atfork is not in libc
        depends=[str(header) for header in Path("sslice").rglob("*.h")],
    )


def translate(extension: Extension) -> list[str]:
    # The generated C suits only the NumPy and the Cython that it was made with.
    versions = f"{numpy.__version__}-{Cython.__version__}"
    folder = f"build/{'debug' if DEBUG else 'release'}/{versions}/{extension.name}"
    return cythonize(extension, build_dir=folder, compiler_directives=DIRECTIVES, annotate=DEBUG)[0].sources


class Build(build_ext):
    """Runs Cython, and links one module, and nothing else, to OpenMP where the compiler has it."""

    def build_extensions(self) -> None:
        for extension in self.extensions:
            extension.sources = translate(extension)
        self.parallel = self.parallel or True
        if self.has_openmp():
            openmp = next(
                extension for extension in self.extensions if extension.name == "sslice._runtime.openmp"
            )
            openmp.extra_compile_args.append("-fopenmp")
            openmp.extra_link_args.append("-fopenmp")
        else:
            self.warn("this compiler has no OpenMP: sslice will run on one thread")
        super().build_extensions()

    def has_openmp(self) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint probe(void) { return omp_get_max_threads(); }\n")
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=["-fopenmp"])
                self.compiler.link_shared_object(objects, "probe.so", folder, extra_postargs=["-fopenmp"])
            except CompileError, LinkError:
                return False
        return True


# These are compiled once for each instruction set, as `_entry_avx2` and so on.
PER_ISA = [Path("sslice/_kernels/entry.pyx"), Path("sslice/_kernels/plan/planner.pyx")]

extensions = [
    module(".".join([*source.parent.parts, f"_{source.stem}_{isa}"]), str(source), flags + KERNEL_FLAGS)
    for source in PER_ISA
    for isa, flags in ISA_FLAGS.items()
] + [
    module(".".join(source.with_suffix("").parts), str(source), CALL_FLAGS)
    for source in sorted(Path("sslice").rglob("*.pyx"))
    if source not in PER_ISA
]

setup(ext_modules=extensions, cmdclass={"build_ext": Build})
