from pathlib import Path

import pytest
from arrays import SHARE

import sslice

CONFIG = sslice.config()


@pytest.mark.parametrize("isa", [isa for isa in CONFIG.available_isas if isa != CONFIG.isa])
def test_kernels_on_the_other_instruction_sets(python, isa):
    names = [
        "kernels/test_kernels",
        "kernels/test_convert",
        "engine/test_out",
        "engine/test_crop",
        "engine/test_join",
        "engine/test_planning",
    ]
    files = [str(Path(__file__).parents[1] / f"{name}.py") for name in names]
    script = f"""
        import pytest, sslice
        assert sslice.config().isa == {isa!r}
        raise SystemExit(pytest.main(["-q", "-p", "no:cacheprovider", *{files}]))
    """
    assert "passed" in python(script, SSLICE_ISA=isa, OMP_NUM_THREADS="4", SSLICE_TEST_SHARE=str(SHARE / 2))


def test_the_best_instruction_set_is_the_default(python):
    assert python("import sslice; print(sslice.config().isa)", SSLICE_ISA="") == CONFIG.available_isas[-1]


def test_an_instruction_set_that_the_cpu_lacks_is_refused(python):
    assert "SSLICE_ISA=sve is not available" in python("import sslice", check=False, SSLICE_ISA="sve")
