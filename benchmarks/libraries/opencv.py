"""OpenCV, wherever the input can be seen as an image on which one of its functions does the case."""

import math
from collections.abc import Iterator
from itertools import chain, cycle
from typing import Any

import cv2
import numpy as np

from ..cases import Case, Crop, Join, ranges, sliced_axes
from ..data import Array
from ..timing import Call

MAX_CHANNELS = 128
COLOUR_DTYPES = ("uint8", "uint16", "float32")
# By the number of channels and those that are taken.
COLOUR_CODES = {(3, range(2, -1, -1)): cv2.COLOR_BGR2RGB, (4, range(3)): cv2.COLOR_BGRA2BGR}

# An expression, and the names in it.
Routes = Iterator[tuple[str, dict[str, Any]]]


def routes(case: Case, inputs: list[Array]) -> Iterator[Call]:
    families = [_squares] if case.square else [_transposes] if case.axes else [_flips, _channels, _resizes]
    found = (
        [_joins(case, inputs), _blobs(case, inputs)] if case.is_job else [f(case, *inputs) for f in families]
    )
    for expression, names in chain(*found):
        yield Call(expression, cv2=cv2, **names)


def _joins(case: Case, inputs: list[Array]) -> Routes:
    if not isinstance(case, Join) or case.to:
        return
    if (case.join, case.axis, len(case.shape)) == ("stack", 2, 2):
        yield "cv2.merge(planes)", {"planes": case.views(inputs)}
    if case.parts == (np.s_[..., 2::-1], np.s_[..., 3:]):
        yield "cv2.cvtColor(image, cv2.COLOR_BGRA2RGBA)", {"image": inputs[0]}


def _blobs(case: Case, inputs: list[Array]) -> Routes:
    """Images of three channels, to a batch with the channels first or last."""
    planar = case.axes in ((2, 0, 1), (0, 3, 1, 2))
    if case.dtype != "uint8" or case.shape[-1] != 3 or case.to == "float16" or (case.axes and not planar):
        return
    views = case.views(inputs)
    if isinstance(case, Crop):
        x, begins, flips = case.padded(inputs)
        windows = case.windows(x)
        views = [windows[tuple(begin)] for begin in begins.reshape(-1, len(case.over))]
    if views[0].ndim < 3:
        return
    images = [np.moveaxis(view, -3, -1) if planar else view for view in views]
    images = list(images[0]) if images[0].ndim == 4 else images
    params = cv2.dnn.Image2BlobParams()
    params.swapRB = images[0].strides[-1] < 0
    params.ddepth = cv2.CV_32F if case.to else cv2.CV_8U
    params.datalayout = cv2.DATA_LAYOUT_NCHW if planar else cv2.DATA_LAYOUT_NHWC
    scale, offset = np.resize(case.scale or 1, 3), np.resize(case.offset or 0, 3)
    params.scalefactor, params.mean = scale.tolist(), (-offset / scale).tolist()
    images = [image[..., ::-1] if params.swapRB else image for image in images]
    batch = "images"
    names = {"images": images, "params": params}
    if isinstance(case, Crop):
        batch = "[cv2.flip(image, 1) if flip else image for image, flip in next(sets)]"
        pairs = list(zip(images, flips.flat, strict=True))
        names["sets"] = cycle(pairs[start : start + case.count] for start in range(0, len(pairs), case.count))
    yield f"cv2.dnn.blobFromImagesWithParams({batch}, params)", names


def _squares(case: Case, x: Array) -> Routes:
    yield "cv2.multiply(view, view)", {"view": x[case.index]}


def _flips(case: Case, x: Array) -> Routes:
    if len(sliced_axes(case)) != 1 or x[case.index].shape != x.shape:
        return
    (axis,) = sliced_axes(case)
    image = x.reshape(math.prod(x.shape[:axis]), x.shape[axis], -1)
    if image.shape[2] <= MAX_CHANNELS:
        yield "cv2.flip(image, 1)", {"image": image}
    elif len(image) == 1:
        yield "cv2.flip(image, 0)", {"image": image[0]}


def _channels(case: Case, x: Array) -> Routes:
    channels, taken = x.shape[-1], ranges(case.shape, case.index)[-1]
    if sliced_axes(case) != [x.ndim - 1] or channels > MAX_CHANNELS:
        return
    # Work is split by rows, so a plain list of pixels is folded into some.
    rows = math.prod(x.shape[:-2]) if x.ndim > 2 else math.gcd(x.size // channels, 64)
    image = x.reshape(rows, -1, channels)
    if len(taken) == 1:
        yield f"cv2.extractChannel(image, {taken[0]})", {"image": image}
    elif (channels, taken) in COLOUR_CODES and case.dtype in COLOUR_DTYPES:
        yield "cv2.cvtColor(image, code)", {"image": image, "code": COLOUR_CODES[channels, taken]}


def _resizes(case: Case, x: Array) -> Routes:
    """Steps along the whole of the width, and perhaps of the height before it."""
    width = sliced_axes(case)[-1]
    if width == 0 or sliced_axes(case)[0] < width - 1:
        return
    down, across = ranges(case.shape, case.index)[width - 1 : width + 1]
    image = x.reshape(-1, x.shape[width], math.prod(x.shape[width + 1 :]))
    spanned = (len(down) * down.step, len(across) * across.step)
    if spanned == x.shape[width - 1 : width + 1] and image.shape[2] <= MAX_CHANNELS:
        yield (
            f"cv2.resize(image, None, None, {1 / across.step}, {1 / down.step}, cv2.INTER_NEAREST)",
            {"image": image[down.start :, across.start :]},
        )


def _transposes(case: Case, x: Array) -> Routes:
    first = case.axes[0]
    if case.axes != (*range(first, x.ndim), *range(first)):
        return
    if not sliced_axes(case):
        yield "cv2.transpose(matrix)", {"matrix": x.reshape(math.prod(x.shape[:first]), -1)}
    if case.axes == (1, 2, 0) and len(x) <= MAX_CHANNELS:
        yield "cv2.merge(planes)", {"planes": list(x[case.index])}
    if (
        case.axes == (2, 0, 1)
        and sliced_axes(case) in ([], [2])
        and len(ranges(case.shape, case.index)[2]) == x.shape[2]
    ):
        yield f"split(image, {ranges(case.shape, case.index)[2].step})", {"split": _split, "image": x}


def _split(image: Array, step: int) -> Array:
    """`cv2.split` into the planes of one new array, which is as cheap in either order."""
    planes = np.empty((image.shape[2], *image.shape[:2]), image.dtype)
    cv2.split(image, list(planes[::step]))
    return planes
