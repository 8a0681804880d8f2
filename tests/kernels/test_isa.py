from pathlib import Path

import pytest
from arrays import SHARE

import sslice

CONFIG = sslice.config()
OTHER_ISAS = [isa for isa in CONFIG.available_isas if isa != CONFIG.isa]
KERNEL_TESTS = [
    "kernels/test_kernels.py",
    "kernels/test_convert.py",
    "engine/test_bounds.py",
    "engine/test_clip.py",
    "engine/test_coefficients.py",
    "engine/test_crop.py",
    "engine/test_exact_integers.py",
    "engine/test_fuzz.py::test_large_calls_agree_with_numpy",
    "engine/test_join.py",
    "engine/test_large.py",
    "engine/test_out.py",
    "engine/test_paste.py",
    "engine/test_planning.py",
    "engine/test_unequal_stack.py",
]


def assert_tests_pass(python, isa, names, share):
    paths = [str(Path(__file__).parents[1] / name) for name in names]
    script = f"""
        import pytest, sslice
        assert sslice.config().isa == {isa!r}
        raise SystemExit(pytest.main(["-q", "-p", "no:cacheprovider", *{paths}]))
    """
    settings = {"SSLICE_ISA": isa, "OMP_NUM_THREADS": "4", "SSLICE_TEST_SHARE": str(share)}
    # The frameworks' plugins take longer to load than some of these runs do.
    assert "passed" in python(script, **settings, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


@pytest.mark.parametrize("isa", OTHER_ISAS)
def test_the_fuzzer_on_the_other_instruction_sets(python, isa):
    assert_tests_pass(python, isa, ["engine/test_fuzz.py::test_random_calls_agree_with_numpy"], SHARE / 4)


@pytest.mark.long
@pytest.mark.parametrize("isa", OTHER_ISAS)
def test_kernels_on_the_other_instruction_sets(python, isa):
    assert_tests_pass(python, isa, KERNEL_TESTS, SHARE / 2)


def test_the_best_instruction_set_is_the_default(python):
    assert python("import sslice; print(sslice.config().isa)", SSLICE_ISA="") == CONFIG.available_isas[-1]


def test_an_instruction_set_that_the_cpu_lacks_is_refused(python):
    assert "SSLICE_ISA=sve is not available" in python("import sslice", check=False, SSLICE_ISA="sve")
