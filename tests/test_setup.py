"""setup.py builds exactly the kernels that the CPU check can ask for, whatever the platform is called."""

import re
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = pytest.mark.skipif(not (ROOT / "setup.py").exists(), reason="needs the sources")


@pytest.fixture
def flags_on(monkeypatch):
    """The compiler flags of each module in sslice/_kernels, on a platform."""
    setuptools = pytest.importorskip("setuptools", "65")
    pytest.importorskip("Cython")

    def flags(platform):
        arguments = {}
        monkeypatch.chdir(ROOT)
        monkeypatch.setattr(setuptools, "setup", arguments.update)
        monkeypatch.setattr(sysconfig, "get_platform", lambda: platform)
        runpy.run_path("setup.py")
        return {
            module.name.removeprefix("sslice._kernels."): module.extra_compile_args
            for module in arguments["ext_modules"]
        }

    return flags


@pytest.mark.parametrize(
    ("platform", "x86"),
    [
        ("linux-x86_64", True),
        ("macosx-10.13-x86_64", True),
        ("macosx-10.13-universal2", True),
        ("freebsd-14.1-RELEASE-amd64", True),
        ("linux-aarch64", False),
        ("macosx-11.0-arm64", False),
        ("linux-ppc64le", False),
        ("solaris-2.11-i86pc.64bit", False),
    ],
)
def test_the_cpu_check_is_compiled_with_the_vector_kernels_or_not_at_all(flags_on, platform, x86):
    flags = flags_on(platform)
    assert "_entry_baseline" in flags
    assert ("_entry_avx2" in flags, "_entry_avx512" in flags, "-DX86_KERNELS" in flags["dispatch"]) == (
        x86,
        x86,
        x86,
    )


@pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
@pytest.mark.parametrize("half", ["x86_64", "arm64"])
def test_only_the_intel_half_of_a_universal_build_gets_x86_flags(flags_on, half):
    flags = flags_on("macosx-10.13-universal2")
    for module, macro in {
        "_entry_avx2": "__F16C__",
        "_entry_avx512": "__AVX512VBMI__",
        "dispatch": "X86_KERNELS",
    }.items():
        command = ["clang", "-target", "x86_64-apple-macos11", "-arch", half, *flags[module]]
        macros = subprocess.check_output([*command, "-dM", "-E", "-xc", "/dev/null"], text=True)
        assert f"#define __{half}__ " in macros
        assert bool(re.search(rf"#define {macro} 1", macros)) == (half == "x86_64")
