"""Other libraries take our results as they are, and we read whatever NumPy reads of theirs."""

import numpy as np
import pytest
from arrays import arange, assert_same

import sslice
from sslice import Tensor

pytestmark = pytest.mark.frameworks
FRAME = (arange(6, 8, 3) % 251).astype(np.uint8)
VIEW = FRAME[1:, ::-1]


@pytest.mark.parametrize("workers", [0, pytest.param(2, marks=pytest.mark.process)])
@pytest.mark.filterwarnings("ignore:.*fork")
def test_default_collate(workers):
    torch = pytest.importorskip("torch")

    class Crops:
        def __len__(self):
            return 4

        def __getitem__(self, i):
            return sslice.slice(FRAME, i, 2), sslice.slice(torch.tensor(FRAME), i, 2)

    options = {"multiprocessing_context": "fork", "timeout": 60} if workers else {}
    batches = list(torch.utils.data.DataLoader(Crops(), 2, num_workers=workers, **options))
    for kind in zip(*batches, strict=True):
        assert_same(torch.cat(kind), np.stack([FRAME[i : i + 2] for i in range(4)]))


def test_onnxruntime():
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (uint8[5,8,3] x) => (uint8[5,8,3] y) { y = Identity(x) }'
    )
    session = runtime.InferenceSession(model.SerializeToString())
    assert_same(session.run(None, {"x": sslice.copy(VIEW)})[0], VIEW)


def test_opencv():
    cv2 = pytest.importorskip("cv2")
    result = sslice.copy(VIEW)
    cv2.cvtColor(result, cv2.COLOR_BGR2RGB, dst=result)
    assert_same(result, VIEW[..., ::-1])


def test_pillow():
    assert_same(np.asarray(pytest.importorskip("PIL.Image").fromarray(sslice.copy(VIEW))), VIEW)


def test_einops():
    planes = pytest.importorskip("einops").rearrange(sslice.copy(VIEW), "h w c -> c h w")
    assert_same(planes, VIEW.transpose(2, 0, 1))


def test_dask_sees_a_tensors_bytes():
    assert pytest.importorskip("dask.sizeof").sizeof(Tensor(np.ones(16 << 20, np.uint8))[:]) >= 16 << 20


@pytest.mark.parametrize("dtype", ["int4", "uint4", "float4_e2m1fn"])
def test_jax_dtypes_that_dlpack_does_not_carry(dtype):
    x = pytest.importorskip("jax.numpy").asarray([1, 2, 3]).astype(dtype)
    assert_same(sslice.slice(x, 1), np.asarray(x)[1:])


def test_sharded_jax_arrays(python):
    pytest.importorskip("jax")
    script = """
        import jax, numpy as np, sslice
        mesh = jax.sharding.Mesh(np.array(jax.devices()), "rows")
        x = jax.device_put(np.arange(4), jax.NamedSharding(mesh, jax.sharding.PartitionSpec("rows")))
        print(len(x.devices()), sslice.slice(x, 1).tolist())
    """
    assert python(script, XLA_FLAGS="--xla_force_host_platform_device_count=2") == "2 [1, 2, 3]"


@pytest.mark.parametrize("dtype", ["?", "M8[s]", "i4"])
def test_arrow_arrays(dtype):
    values = np.array([0, 1, 0]).astype(dtype)
    column = pytest.importorskip("pyarrow").array(values)
    assert_same(sslice.slice(column, 1), values[1:])
    with pytest.raises(ValueError, match=r"read-only|does not share"):
        sslice.copy(values[::-1], out=column)


@pytest.mark.parametrize("dtype", ["float32", "float8_e4m3fn", "float8_e5m2", "int4"])
def test_a_tensorflow_constant_stays_constant(dtype):
    tf = pytest.importorskip("tensorflow")
    values = np.array([1, 2]).astype(getattr(tf.dtypes.experimental, dtype, tf.float32).as_numpy_dtype)
    constant = tf.constant(values)
    assert_same(Tensor(constant), values)
    assert not Tensor(constant).numpy().flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        sslice.copy(values[::-1], out=constant)
