"""stack and paste agree with torch's own ways to do their jobs, and autograd is told what they write."""

import numpy as np
import pytest
from arrays import SEED, cases

import sslice

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.frameworks


def whole_floats(rng, shape):
    """Their sums are exact, so the order in which torch adds them does not matter."""
    return torch.from_numpy(rng.integers(-99, 100, shape).astype("f4"))


@pytest.mark.parametrize(("side", "align"), [("right", "start"), ("left", "end")])
@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("features", [(), (5,)])
def test_pad_sequence(side, align, batch_first, features):
    rng = np.random.default_rng(SEED)
    for _ in cases(30):
        sequences = [whole_floats(rng, (length, *features)) for length in rng.integers(0, 40, 6)]
        expected = torch.nn.utils.rnn.pad_sequence(sequences, batch_first, -100.0, padding_side=side)
        assert torch.equal(sslice.stack(sequences, 0 if batch_first else 1, align=align, pad=-100), expected)


def test_torchvisions_centre_crop():
    center_crop = pytest.importorskip("torchvision.transforms.functional").center_crop
    rng = np.random.default_rng(SEED)
    images = [whole_floats(rng, (3, height, width)) for height in range(4, 17) for width in range(6, 19)]
    batch = sslice.stack(images, shape=[3, 8, 11], align="center", pad=0)
    for image, result in zip(images, batch, strict=True):
        # torchvision rounds half to even, so with 3 or 7 to spare its corner is one further than ours.
        rows, columns = (length - size for length, size in zip(image.shape[1:], (8, 11), strict=True))
        top, left = (int(spare in (3, 7)) for spare in (rows, columns))
        expected = center_crop(image, [8, 11])
        assert torch.equal(result[:, top:, left:], expected[:, : 8 - top, : 11 - left]), image.shape


def test_fold(mode):
    rng = np.random.default_rng(SEED)
    for _ in cases(30):
        shape, size = rng.integers(8, 30, 2).tolist(), rng.integers(1, 9, 2).tolist()
        stride, padding = int(rng.integers(1, 6)), int(rng.integers(3))
        tops, lefts = (range(-padding, shape[i] + padding - size[i] + 1, stride) for i in range(2))
        corners = [(top, left) for top in tops for left in lefts]
        patches = whole_floats(rng, (len(corners), 3, *size))
        expected = torch.nn.functional.fold(patches.flatten(1).T, shape, size, padding=padding, stride=stride)
        out = torch.zeros(3, *shape)
        assert sslice.paste(patches, corners, size, [1, 2], out=out, add=True, trim=True) is out
        assert torch.equal(out, expected)


def test_adding_is_the_gradient_of_a_crop(mode):
    rng = np.random.default_rng(SEED)
    for _ in cases(30):
        x = whole_floats(rng, (20, 25, 2)).requires_grad_()
        begin, flip = rng.integers(-6, 20, (8, 2)), rng.random((8, 2)) < 0.5
        padded = torch.nn.functional.pad(x, (0, 0, 6, 6, 6, 6))
        boxes = [
            padded[top : top + 7, left : left + 9].flip(np.flatnonzero(flips).tolist())
            for (top, left), flips in zip(begin + 6, flip, strict=True)
        ]
        crops = torch.stack(boxes)
        assert torch.equal(sslice.crop(x.detach(), begin, [7, 9], flip=flip, pad=0), crops)
        upstream = whole_floats(rng, crops.shape)
        crops.backward(upstream)
        out = torch.zeros(x.shape)
        sslice.paste(upstream, begin, [7, 9], out=out, flip=flip, trim=True, add=True)
        assert torch.equal(out, x.grad)


@pytest.mark.parametrize("as_out", [lambda t: t, torch.Tensor.numpy, sslice.Tensor])
@pytest.mark.parametrize(
    "write",
    [
        lambda out: sslice.paste(torch.ones(2), 0, None, out=out),
        lambda out: sslice.paste(torch.ones(2), 0, None, out=out, add=True),
        lambda out: sslice.stack([torch.ones(1), torch.ones(2)], pad=0, out=out),
    ],
    ids=["paste", "add", "stack"],
)
def test_autograd_is_told_of_the_write(write, as_out):
    weights, saved = torch.ones(2, 2, requires_grad=True), torch.full((2, 2), 3.0)
    loss = (weights * saved).sum()
    write(as_out(saved))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_autograd_is_told_of_no_refused_paste():
    weights, saved = torch.ones(2, requires_grad=True), torch.full((2,), 3.0)
    loss = (weights * saved).sum()
    with pytest.raises(IndexError):
        sslice.paste(torch.ones(2), 1, 2, out=saved)
    loss.backward()
    assert weights.grad.tolist() == [3, 3]
