"""Read parts of arrays whose values are not in memory.

An array is lazy if it has a known shape, takes a tuple of slices as an index, and shows that it fetches its
values on demand. No library is imported to find that out:

    Library                 It shows so by              Its chunks                  Its dtype
    h5py, zarr, Dask        `chunks`                    `chunks`                    `dtype`
    xarray, unless loaded   `chunks`                    Dask's, or the file's       `dtype`
    netCDF4                 `chunking`                  `chunking()`                from an empty read
    nibabel                 `is_proxy`                  slabs of a compressed file  from an empty read
    safetensors             `get_dtype`, `get_shape`    none                        from an empty read

`as_lazy` recognises them, and `Lazy` reads them. The last part of this file chooses which regions to read for
a batch of boxes, from positions alone.
"""

import functools
import math
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sslice._interop import arrays, masks
from sslice._interop.dtypes import refuse_opaque
from sslice._interop.untraced import untraced

type Positions = NDArray[np.int64]
# Along each axis, the length of every chunk, or the lengths of the chunks one after another.
type ChunkLengths = Sequence[int | Sequence[int]]

# The most that one read fetches for a batch of boxes, unless a single chunk is larger. It bounds the memory
# that is held beside the result, and is large enough that the cost of the call itself does not show.
READ_BYTES = 16 << 20
# One read serves boxes in neighbouring chunks if it fetches no more than this for each of them beyond what
# they hold. Copying so many bytes takes less time than another call to any of the libraries.
GAP_BYTES = 64 << 10
# Up to this many parts of boxes are compared in pairs, which finds the lone ones sooner than cutting does.
MOST_COMPARED = 128
# With fewer boxes than this in a region, a loop copies them sooner than NumPy can set up a gather.
FEWEST_GATHERED = 16
# The most that one gather copies. Its temporary array then stays in the cache.
GATHER_BYTES = 256 << 10

_NEVER_LAZY = (np.ndarray, np.generic, list, tuple, int, float)
_COMPRESSED_SUFFIXES = (".gz", ".mgz", ".bz2", ".zst")


@untraced
def as_lazy(data: Any) -> Lazy | None:
    """`data` as a lazy array, or None if it must be read whole. No element is read, except a scalar's."""
    if isinstance(data, _NEVER_LAZY):
        return None
    kind = type(data)
    # The class is asked first, since zarr's property raises for chunks of unequal lengths.
    if hasattr(kind, "chunks") or hasattr(data, "chunks") or kind.__module__.startswith("h5py."):
        return _with_declared_dtype(data)
    if hasattr(kind, "chunking") or hasattr(kind, "is_proxy"):
        return _with_observed_dtype(data, getattr(data, "shape", None))
    if hasattr(kind, "get_dtype") and hasattr(kind, "get_shape"):
        return _with_observed_dtype(data, data.get_shape())
    return None


def _known_shape(shape: object) -> tuple[int, ...] | None:
    """Dask gives NaN for a length that it has yet to compute, and h5py gives None for a null dataset."""
    if isinstance(shape, tuple | list) and all(isinstance(length, int | np.integer) for length in shape):
        return tuple(int(length) for length in shape)
    return None


def _is_xarray(data: object) -> bool:
    # xarray has no public way to ask whether the values are loaded.
    return hasattr(type(data), "_in_memory")


def _with_declared_dtype(data: Any) -> Lazy | None:
    if _is_xarray(data):
        if data._in_memory:
            return None
        data = getattr(data, "variable", data)  # This spares each read the slicing of the coordinates.
    shape = _known_shape(getattr(data, "shape", None))
    dtype = getattr(data, "dtype", None)
    # A dtype with a shape of its own adds axes to whatever is read.
    if shape is None or not isinstance(dtype, np.dtype) or dtype.shape:
        return None
    return Lazy(data, shape, dtype)


def _with_observed_dtype(data: Any, declared_shape: object) -> Lazy | None:
    """For a library whose `dtype` is missing, or is the file's and not that of the scaled values."""
    shape = _known_shape(declared_shape)
    if shape is None:
        return None
    # safetensors refuses any slice of an empty axis, so an empty array is read whole. Of any other array we
    # take nothing along the last axis only, since safetensors reads everything for `[0:0, 0:0]`.
    nothing = () if not shape or 0 in shape else (*[slice(0, 1, 1)] * (len(shape) - 1), slice(0, 0, 1))
    dtype = arrays.as_array_with_mask(data[nothing]).dtype
    refuse_opaque(dtype)
    # netCDF4 may join characters into strings, and so drop an axis, when a read takes all of that axis.
    return None if dtype.kind == "S" else Lazy(data, shape, dtype)


class Lazy:
    """An array that is read a part at a time. `dtype` is that of the values which a read gives."""

    def __init__(self, source: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._source = source
        self.shape = shape
        self.dtype = dtype

    @untraced
    def read(self, index: tuple[slice, ...]) -> NDArray[Any]:
        """The elements under one slice for each axis. Steps must be positive, as h5py and zarr require."""
        ranges = [range(*entry.indices(length)) for entry, length in zip(index, self.shape, strict=True)]
        if not all(ranges):
            return np.empty([len(positions) for positions in ranges], self.dtype)
        return masks.without_mask(self._fetch(ranges))

    @untraced
    def read_boxes(self, firsts: Positions, counts: Positions) -> NDArray[Any]:
        """A new array of shape `(boxes, *counts.max(0))`, with each box in the low corner of its entry.

        `firsts` and `counts` have the shape `(boxes, rank)`. Along each axis, a box starts inside the array,
        is no longer than the array, and continues from position 0 if it passes the end.
        """
        result = np.empty((len(counts), *counts.max(axis=0, initial=0).tolist()), self.dtype)
        if result.size == 0:
            return result
        if not self.shape:
            result[...] = self.read(())
            return result
        parts = _parts_of_boxes(firsts, counts, self.shape)
        for group in _group_by_read(parts, self._layout):
            self._read_group(group, result)
        return result

    def _fetch(self, ranges: Sequence[range]) -> NDArray[Any]:
        """Read a region that is not empty. It keeps its mask, which may cover only what no box holds."""
        # A step that is never taken may be too large for the library's integers.
        steps = [positions.step if len(positions) > 1 else 1 for positions in ranges]
        index = tuple(
            slice(positions[0], positions[-1] + 1, step)
            for positions, step in zip(ranges, steps, strict=True)
        )
        region = arrays.as_array_with_mask(self._source[index])
        shape = tuple(len(positions) for positions in ranges)
        if region.shape != shape:
            raise ValueError(f"asked for a box of shape {shape}, the array gave shape {region.shape}")
        if region.dtype == self.dtype:
            return region
        if np.can_cast(region.dtype, self.dtype, "equiv"):  # Only the byte order differs.
            return region.astype(self.dtype)
        masks.without_mask(region)  # A masked scalar is always a float64, and its mask is the real fault.
        raise TypeError(
            f"the array declares dtype {self.dtype}, but gave a box of dtype {region.dtype}: "
            "correct its dtype, or read it first with numpy.asarray"
        )

    def _read_group(self, parts: _Parts, result: NDArray[Any]) -> None:
        """Read the region round these parts, and copy each to its place in the result."""
        low, high = parts.bounds()
        region = self._fetch([range(start, stop) for start, stop in zip(low, high, strict=True)])
        if not masks.has_masked_elements(region):
            region = np.asarray(region)
            if len(parts) >= FEWEST_GATHERED:
                parts = _gather_whole_boxes(region, low, parts, result)
        sources = _as_slices(parts.starts - low, parts.stops - low)
        targets = _as_slices(parts.places, parts.places + parts.stops - parts.starts)
        for box, source, target in zip(parts.boxes.tolist(), sources, targets, strict=True):
            result[box][target] = masks.without_mask(region[source])

    @functools.cached_property
    def _layout(self) -> _Layout:
        axes = list(range(len(self.shape)))
        if hasattr(type(self._source), "is_proxy") and getattr(self._source, "order", "F") == "F":
            axes.reverse()
        return _Layout(self._chunk_lengths(axes), axes, self.dtype.itemsize)

    def _chunk_lengths(self, slowest_axes_first: list[int]) -> ChunkLengths | None:
        """The units in which the library decodes the array, or None if it can fetch any element alone."""
        source = self._source
        kind = type(source)
        if hasattr(kind, "is_proxy"):
            if _is_plain_file(source):
                return None
            # Any other read may decode the file from its start, so reads should be few.
            return _slab_lengths(self.shape, slowest_axes_first, self.dtype.itemsize)
        if hasattr(kind, "chunking"):
            chunks = source.chunking()  # It may be "contiguous".
        elif _is_xarray(source):
            in_file = source.encoding.get("preferred_chunks", {})
            chunks = source.chunks or [in_file.get(name) for name in source.dims]
        else:
            if kind.__module__.startswith("h5py."):  # `astype` and `fields` give wrappers with no chunks.
                source = getattr(source, "_dset", source)
            try:
                chunks = getattr(source, "chunks", None)
            except NotImplementedError:  # zarr gives unequal chunks under another name.
                chunks = getattr(source, "read_chunk_sizes", None)
        has_every_axis = isinstance(chunks, tuple | list) and len(chunks) == len(self.shape)
        return chunks if has_every_axis and all(chunks) else None


def _is_plain_file(proxy: object) -> bool:
    """Whether a proxy of nibabel's can seek to any element. Those of MINC, ECAT and PAR/REC have no order."""
    path = getattr(proxy, "file_like", None)
    is_path = isinstance(path, str | os.PathLike)
    return is_path and hasattr(proxy, "order") and not str(path).lower().endswith(_COMPRESSED_SUFFIXES)


def _slab_lengths(shape: tuple[int, ...], slowest_axes_first: list[int], itemsize: int) -> list[int]:
    """The shape of the longest run of a file that one read may fetch."""
    lengths = list(shape)
    room = max(READ_BYTES // itemsize, 1)
    for axis in reversed(slowest_axes_first):
        lengths[axis] = min(shape[axis], room)
        room //= lengths[axis]
    return lengths


def _as_slices(starts: Positions, stops: Positions) -> Iterator[tuple[slice, ...]]:
    """An index for each row."""
    columns = zip(starts.T.tolist(), stops.T.tolist(), strict=True)
    return zip(*(map(slice, start, stop, strict=True) for start, stop in columns), strict=True)


def _gather_whole_boxes(region: NDArray[Any], low: list[int], parts: _Parts, result: NDArray[Any]) -> _Parts:
    """Copy the parts that fill their entry of the result, many at a time, and return the others."""
    box_shape = result.shape[1:]
    is_whole = (parts.stops - parts.starts == box_shape).all(axis=1)
    boxes_at_once = GATHER_BYTES // max(result[0].nbytes, 1)
    if boxes_at_once < FEWEST_GATHERED or not is_whole.any():
        return parts
    windows = sliding_window_view(region, box_shape)
    boxes = parts.boxes[is_whole]
    corners = parts.starts[is_whole] - low
    for first in range(0, len(boxes), boxes_at_once):
        batch = slice(first, first + boxes_at_once)
        result[boxes[batch]] = windows[tuple(corners[batch].T)]
    return parts.select(~is_whole)


# Which regions to read.


class _Parts:
    """Parts of boxes, one in each row. A part is not empty, and does not pass the end of the array."""

    # A dataclass would add a quarter to the time of `import sslice`.
    def __init__(self, boxes: Positions, starts: Positions, stops: Positions, places: Positions) -> None:
        self.boxes = boxes  # The box that each belongs to.
        self.starts = starts  # Where it starts in the array, along each axis.
        self.stops = stops  # Where it stops in the array.
        self.places = places  # Where it starts in its box.

    def __len__(self) -> int:
        return len(self.boxes)

    def bounds(self) -> tuple[list[int], list[int]]:
        """Where the smallest region that holds every part starts and stops."""
        if len(self) == 1:
            return self.starts[0].tolist(), self.stops[0].tolist()
        return self.starts.min(axis=0).tolist(), self.stops.max(axis=0).tolist()

    def select(self, rows: NDArray[np.bool_] | slice) -> _Parts:
        return _Parts(self.boxes[rows], self.starts[rows], self.stops[rows], self.places[rows])

    def cut(self, axis: int, position: int) -> tuple[_Parts, _Parts]:
        """What lies before a position along an axis, and the rest. A part across it gives one to each."""
        before = self.select(self.starts[:, axis] < position)
        before.stops[:, axis] = np.minimum(before.stops[:, axis], position)
        after = self.select(self.stops[:, axis] > position)
        skipped = np.maximum(position - after.starts[:, axis], 0)
        after.starts[:, axis] += skipped
        after.places[:, axis] += skipped
        return before, after


def _parts_of_boxes(firsts: Positions, counts: Positions, shape: tuple[int, ...]) -> _Parts:
    """Cut the boxes where they wrap. Along an axis of 10, a box of 5 from 8 is the parts 8:10 and 0:3."""
    parts = _Parts(np.arange(len(firsts)), firsts, firsts + counts, np.zeros_like(firsts))
    if not counts.all():
        parts = parts.select(np.all(counts > 0, axis=1))
    for axis, length in enumerate(shape):
        if (parts.stops[:, axis] > length).any():
            inside, wrapped = parts.cut(axis, length)
            wrapped.starts[:, axis] -= length
            wrapped.stops[:, axis] -= length
            parts = _Parts(
                np.concatenate([inside.boxes, wrapped.boxes]),
                np.concatenate([inside.starts, wrapped.starts]),
                np.concatenate([inside.stops, wrapped.stops]),
                np.concatenate([inside.places, wrapped.places]),
            )
    return parts


class _Layout:
    """How an array is stored. If it has no chunks, each element counts as one."""

    def __init__(self, chunks: ChunkLengths | None, slowest_axes_first: list[int], itemsize: int) -> None:
        self.has_chunks = chunks is not None
        self.slowest_axes_first = slowest_axes_first
        self.itemsize = itemsize
        # Along each axis, the one length of the chunks, or the positions of all their borders.
        self._spacings: list[int | Positions] = [
            np.unique(np.cumsum([0, *lengths])) if isinstance(lengths, Sequence) else int(lengths)
            for lengths in chunks or [1] * len(slowest_axes_first)
        ]

    def chunks_at(self, positions: Positions) -> Positions:
        """For each row of positions, the chunk that holds it, counted along each axis."""
        chunks = np.empty_like(positions)
        for axis, spacing in enumerate(self._spacings):
            if isinstance(spacing, int):
                chunks[:, axis] = positions[:, axis] // spacing
            else:
                chunks[:, axis] = spacing.searchsorted(positions[:, axis], side="right") - 1
        return chunks

    def start_of_chunk(self, axis: int, chunk: int) -> int:
        spacing = self._spacings[axis]
        return chunk * spacing if isinstance(spacing, int) else int(spacing[chunk])


def _group_by_read(parts: _Parts, layout: _Layout) -> Iterator[_Parts]:
    """Share out the parts so that one read, of the region round a group, serves that group."""
    if not len(parts):
        return iter(())
    return _cut_between_chunks(parts, layout) if layout.has_chunks else _each_alone(parts, layout)


def _each_alone(parts: _Parts, layout: _Layout) -> Iterator[_Parts]:
    """A group for each part, or several for a part that is too large for one read."""
    part_bytes = (parts.stops - parts.starts).prod(axis=1) * layout.itemsize
    for row, nbytes in enumerate(part_bytes.tolist()):
        part = parts.select(slice(row, row + 1))
        if nbytes <= READ_BYTES:
            yield part
        else:
            yield from _cut_between_chunks(part, layout)


def _cut_between_chunks(parts: _Parts, layout: _Layout) -> Iterator[_Parts]:
    """Cut the parts in two, again and again, until each group is worth one read.

    Every cut runs along a border between chunks, so no chunk is read for two groups. With chunks of 10, the
    parts 2:5, 8:14, 71:75 and 74:78 are cut at 70, and the reads are 2:14 and 71:78.
    """
    pending = [parts]
    while pending:
        group = pending.pop()
        # The range of chunks under each part, counted from the first chunk under any.
        chunk_starts = layout.chunks_at(group.starts)
        origin = chunk_starts.min(axis=0)
        chunk_starts -= origin
        chunk_stops = layout.chunks_at(group.stops - 1) + 1 - origin
        grid = chunk_stops.max(axis=0).tolist()
        is_one_chunk = math.prod(grid) == 1
        if is_one_chunk or (_is_compact(group, layout) and _cover_grid(chunk_starts, chunk_stops, grid)):
            yield group
            continue
        if 1 < len(group) <= MOST_COMPARED:
            is_lone = _are_lone(chunk_starts, chunk_stops)
            if is_lone.any():
                yield from _each_alone(group.select(is_lone), layout)
                if not is_lone.all():
                    pending.append(group.select(~is_lone))
                continue
        axis, chunk = _choose_cut(chunk_starts, chunk_stops, grid, layout)
        before, after = group.cut(axis, layout.start_of_chunk(axis, int(origin[axis]) + chunk))
        pending += [after, before]


def _is_compact(parts: _Parts, layout: _Layout) -> bool:
    """Whether the region round the parts is small enough for one read, and has no wide gaps."""
    low, high = parts.bounds()
    region_bytes = math.prod(stop - start for start, stop in zip(low, high, strict=True)) * layout.itemsize
    if region_bytes > READ_BYTES:
        return False
    held_bytes = int((parts.stops - parts.starts).prod(axis=1).sum()) * layout.itemsize
    return region_bytes <= held_bytes + GAP_BYTES * len(parts)


def _cover_grid(chunk_starts: Positions, chunk_stops: Positions, grid: list[int]) -> bool:
    """Whether every chunk of a grid lies in one of these ranges of chunks."""
    chunk_counts = (chunk_stops - chunk_starts).prod(axis=1)
    if chunk_counts.max() == math.prod(grid):
        return True
    if chunk_counts.sum() < math.prod(grid):
        return False
    is_covered = np.zeros(grid, np.bool_)
    is_covered[tuple(chunk_starts.T)] = True
    if not is_covered.all():
        has_more = chunk_counts > 1
        for chunks in _as_slices(chunk_starts[has_more], chunk_stops[has_more]):
            is_covered[chunks] = True
    return bool(is_covered.all())


def _are_lone(chunk_starts: Positions, chunk_stops: Positions) -> NDArray[np.bool_]:
    """For each range of chunks, whether it neither overlaps nor touches any other."""
    meets = np.ones((len(chunk_starts),) * 2, np.bool_)
    for starts, stops in zip(chunk_starts.T, chunk_stops.T, strict=True):
        meets &= (starts[:, None] <= stops) & (starts <= stops[:, None])
    is_lone: NDArray[np.bool_] = meets.sum(axis=1) == 1  # Each meets itself.
    return is_lone


def _choose_cut(
    chunk_starts: Positions, chunk_stops: Positions, grid: list[int], layout: _Layout
) -> tuple[int, int]:
    """An axis, and the chunk along it before which to cut a grid of several chunks."""
    # A cut where some part starts or stops leaves large parts whole, and the median halves the work.
    for axis in sorted(layout.slowest_axes_first, key=lambda axis: -grid[axis]):
        borders = np.concatenate([chunk_starts[:, axis], chunk_stops[:, axis]])
        borders = borders[(borders > 0) & (borders < grid[axis])]
        if len(borders):
            middle = len(borders) // 2
            return axis, int(np.partition(borders, middle)[middle])
    # Every part lies over the whole grid.
    axis = next(axis for axis in layout.slowest_axes_first if grid[axis] > 1)
    return axis, grid[axis] // 2
