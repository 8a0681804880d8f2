"""Conversion, crop and the joins on the frameworks' arrays, and beside the calls that they replace."""

import numpy as np
import pytest
from arrays import SEED, arange, assert_same

import sslice

pytestmark = pytest.mark.frameworks


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.mark.parametrize("name", ["uint8", "int16", "int64", "uint32", "float16", "bfloat16", "float64"])
def test_torch_dtypes_as_source_and_result(torch, name):
    dtype, x = getattr(torch, name), torch.arange(12.0).reshape(3, 4).T
    converted = sslice.copy(x, dtype)
    assert converted.dtype == dtype and converted.tolist() == x.tolist()
    assert torch.equal(sslice.square(converted, torch.float32), x * x)
    assert torch.equal(sslice.stack([x, converted, x.numpy()], dtype="f4"), torch.stack([x] * 3))
    from_numpy = sslice.crop(x.numpy(), -1, 2, pad=7, dtype=dtype)
    assert from_numpy.dtype.name == name and from_numpy.tolist() == [[7, 7, 7], [0, 4, 8]]


@pytest.mark.parametrize("name", ["uint8", "int8", "int16", "int32", "int64", "uint16", "uint32", "uint64"])
def test_torch_tensors_as_every_argument(torch, name):
    x, out, pair = torch.arange(6), torch.zeros(2, 2), torch.tensor([1, 2], dtype=torch.bfloat16)
    begin, flip = torch.tensor([1, 5], dtype=getattr(torch, name)), torch.tensor([True, False])
    options = {"flip": flip, "pad": -pair, "dtype": out.dtype, "scale": pair, "offset": pair[0], "out": out}
    assert sslice.crop(x, begin, torch.tensor(2), **options) is out
    assert out.tolist() == [[3, 3], [6, -2]] and out._version == 1
    assert sslice.crop(x, list(begin), torch.Size([2])[0], pad=0).tolist() == [[1, 2], [5, 0]]


def test_what_torch_cannot_give_or_take(torch):
    x = torch.ones(3)
    for call, message in [
        (lambda: sslice.copy(x, ">f4"), "torch has no dtype >f4"),
        (lambda: sslice.copy(x, torch.float8_e5m2), "cannot convert dtype float32 to float8_e5m2"),
        (lambda: sslice.copy(x, torch.qint8), "lose its scale"),
        (lambda: sslice.copy(x, scale=torch.ones(3, requires_grad=True)), "detach"),
        (lambda: sslice.stack([x, torch.ones(3, requires_grad=True)]), "detach"),
        (lambda: sslice.crop(x, x, 1), "begin must hold integers, not float32"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()


def test_an_input_that_resizes_the_tensors_read_before_it(torch):
    class Late:
        def __array__(self, dtype=None, copy=None):
            scale.resize_(1 << 20).zero_()
            first.t_()
            return np.ones(2, np.float32)

    scale, first = torch.tensor([2.0, 3.0]), torch.arange(6.0).reshape(3, 2)
    assert sslice.concatenate([first, Late()], None).tolist() == [0, 2, 4, 1, 3, 5, 1, 1]
    scale = torch.tensor([2.0, 3.0])
    assert sslice.crop(Late(), 0, 2, scale=scale, pad=scale).tolist() == [2, 3]


def test_bfloat16_and_float8_without_ml_dtypes(torch, python):
    script = """
        import sys
        sys.modules["ml_dtypes"] = None
        import numpy as np, pytest, torch, sslice

        x, half = torch.arange(4.0), torch.bfloat16
        assert torch.equal(sslice.copy(x, half, scale=0.1), (x * 0.1).to(half))
        assert torch.equal(sslice.stack([x.to(half), x], dtype=torch.float32), torch.stack([x, x]))
        for dtype in (half, torch.float8_e5m2):
            for pad in (0, -1.5, float("inf"), [1, 2]):
                assert sslice.crop(x.to(dtype), 3, 2, pad=pad).tolist() == [3, np.ravel(pad)[-1]]
            with pytest.raises(ValueError, match="cannot hold"):
                sslice.crop(x.to(dtype), 3, 2, pad=1e39)
        with pytest.raises(ValueError, match="cannot hold"):
            sslice.crop(x.to(torch.float8_e4m3fn), 3, 2, pad=1000)
        out = torch.empty(4, dtype=half)
        assert sslice.copy(x.numpy(), half, scale=x.to(half), out=out).tolist() == [0, 1, 4, 9]
        assert sslice.crop(x.numpy(), 1, 4, pad=-x.to(half), dtype=half, out=out).tolist() == [1, 2, 3, -3]
        with pytest.raises(TypeError, match="pip install ml_dtypes"):
            sslice.copy(x.numpy(), half)
        print("done")
    """
    assert python(script) == "done"


def test_jax_arrays_and_dtypes():
    jnp = pytest.importorskip("jax.numpy")
    x, begin = jnp.arange(6, dtype=jnp.bfloat16), jnp.array([1, 5])
    result = sslice.crop(x, begin, 2, flip=begin < 2, pad=x[3], dtype=jnp.float32, scale=x[1:3])
    assert type(result) is np.ndarray
    assert_same(result, np.float32([[2, 2], [5, 3]]))
    assert_same(sslice.stack([begin, x[:2]], dtype=jnp.bfloat16), np.array([[1, 5], [0, 1]], x.dtype))
    with pytest.raises(ValueError, match="read-only"):
        sslice.concatenate([x], out=x)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_workers_crop_large_batches_after_the_parent_has(torch):
    x = np.random.default_rng(SEED).integers(0, 256, (3, 600, 600), np.uint8)

    def batch(begins):
        return sslice.crop(torch.from_numpy(x), begins, 500, 1, pad=0, dtype=torch.float32, scale=0.5)

    begins = np.arange(-30, 50, 10).reshape(4, 2)
    expected = [batch(pair) for pair in begins]
    loader = torch.utils.data.DataLoader(
        begins.ravel(), 2, num_workers=2, collate_fn=batch, multiprocessing_context="fork", timeout=60
    )
    assert all(torch.equal(*pair) for pair in zip(loader, expected, strict=True))


def test_blob_from_image_within_two_roundings():
    """OpenCV subtracts and then multiplies, so each side rounds at the size of `255 * scale`, and twice."""
    cv2 = pytest.importorskip("cv2")
    frame = np.random.default_rng(SEED).integers(0, 256, (48, 64, 3), np.uint8)
    scale, mean = 1 / 58, (123.7, 116.3, 103.5)
    blob = cv2.dnn.blobFromImage(frame, scale, mean=mean, swapRB=True)
    planes, offset = frame[None, ..., ::-1].transpose(0, 3, 1, 2), -scale * np.reshape(mean, (3, 1, 1))
    result = sslice.copy(planes, np.float32, scale=scale, offset=offset)
    assert result.shape == blob.shape and abs(result - blob).max() <= 2 * np.spacing(np.float32(255 * scale))


@pytest.mark.parametrize("axis", range(3))
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_dequantize_linear_exactly_or_within_two_roundings(dtype, axis):
    """With zero points of 0 the bits are the same. Others are subtracted before the product, not after."""
    parser, onnxruntime = pytest.importorskip("onnx.parser"), pytest.importorskip("onnxruntime")
    model = parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 13]> g ({dtype}[A, B, C] x, float[N] s, {dtype}[N] z)'
        f" => (float[A, B, C] y) {{ y = DequantizeLinear<axis = {axis}>(x, s, z) }}"
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    rng, x = np.random.default_rng(SEED), arange(5, 7, 33).astype(dtype)
    scale, zero = rng.random(x.shape[axis], np.float32), rng.integers(0, 256, x.shape[axis]).astype(dtype)
    along = (slice(None), *[None] * (2 - axis))

    (symmetric,) = session.run(None, {"x": x, "s": scale, "z": 0 * zero})
    assert_same(sslice.copy(x, np.float32, scale=scale[along]), symmetric)
    (shifted,) = session.run(None, {"x": x, "s": scale, "z": zero})
    result = sslice.copy(x, np.float32, scale=scale[along], offset=-(zero * scale)[along])
    assert (abs(result - shifted) <= 2 * np.spacing(255 * scale)[along]).all()
