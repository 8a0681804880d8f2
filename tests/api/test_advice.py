"""A natural mistake gets an error that points to the cure."""

import numpy as np
import pytest

import sslice

PIXELS = np.uint8([255])
PADDED_CALLS = {
    "crop": lambda x, **options: sslice.crop(x, -1, 2, **options),
    "stack": lambda x, **options: sslice.stack([x], shape=[2], align="end", **options)[0],
}


@pytest.mark.parametrize("name", PADDED_CALLS)
@pytest.mark.parametrize("operand", ["scale", "offset"])
def test_a_pad_that_seems_to_be_in_the_inputs_units_is_refused(name, operand):
    with pytest.raises(ValueError, match=r"pad=114 \* scale \+ offset") as caught:
        PADDED_CALLS[name](PIXELS, pad=114, dtype=np.float32, **{operand: 1 / 255})
    assert "pad=114.0" in str(caught.value)


@pytest.mark.parametrize("name", PADDED_CALLS)
@pytest.mark.parametrize(
    ("x", "options"),
    [
        pytest.param(PIXELS, {"pad": 114.0, "dtype": "f4", "scale": 2}, id="a float"),
        pytest.param(PIXELS, {"pad": np.uint8(114), "dtype": "f4", "scale": 2}, id="a NumPy integer"),
        pytest.param(PIXELS, {"pad": 0, "dtype": "f4", "offset": 2}, id="zero"),
        pytest.param(PIXELS, {"pad": 114, "dtype": "f4"}, id="no arithmetic"),
        pytest.param(PIXELS, {"pad": 114, "dtype": "f4", "clip": (0, 1)}, id="only a clip"),
        pytest.param(PIXELS, {"pad": 114, "dtype": "i4", "scale": 2}, id="an integer result"),
        pytest.param(np.float32([255]), {"pad": 114, "scale": 2}, id="a float input"),
    ],
)
def test_any_other_pad_is_what_the_result_holds(name, x, options):
    assert PADDED_CALLS[name](x, **options)[0] == options["pad"]


def test_crop_of_unequal_arrays_points_to_stack():
    with pytest.raises(ValueError, match="stack"):
        sslice.crop([np.ones(2), np.ones(3)], 0, 1)


def test_a_plan_that_is_asked_to_convert_names_no_special_method():
    with pytest.raises(TypeError, match="dtype") as caught:
        sslice.Plan((2,), ())(np.ones(2), dtype=np.float32)
    assert "__call__" not in str(caught.value)


def test_an_integer_offset_on_int64_is_not_sent_to_float32():
    with pytest.raises(TypeError, match=r"dtype=\S*int64") as caught:
        sslice.copy(np.int64([1]), offset=1)
    assert "float32" not in str(caught.value)
