# The inputs of a join: their memory, shapes and dtypes, kept so that the engine's table can point at them.

cimport cython
cimport numpy as cnp
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.sequence cimport PySequence_Check
from libc.stdint cimport int64_t, uint32_t

from sslice._calls.arithmetic cimport Arithmetic
from sslice._calls.buffers cimport NDARRAY, ArrayKind
from sslice._calls.operands cimport Located, as_loaded, as_operand, locate
from sslice._engine.batch cimport Batch, zeros
from sslice._engine.finishing cimport Recipe, is_byte_swapped
from sslice._engine.overlap cimport views_overlap
from sslice._engine.view cimport View, list_strides
from sslice._indexing.index cimport MAX_RANK, read_plain_integers
from sslice._indexing.per_box cimport Flips, PerBox
from sslice._indexing.select cimport shape_tuple

import numpy as np

cnp.import_array()

# An empty list has no dtype of its own, so it takes that of the other inputs. This stands for it.
cdef cnp.ndarray EMPTY_LIST = np.empty(0)

# Each input has a row of these, followed by its length and then its stride along each axis.
cdef enum:
    ADDRESS
    DTYPE_NUMBER
    LENGTHS


@cython.final
@cython.internal
@cython.no_gc
@cython.freelist(2)
cdef class Inputs:
    cdef const char* operation  # For messages, such as "stack: ".
    cdef list operands
    cdef cnp.ndarray integers  # If every operand is a flat list of ints, their values end to end,
    cdef cnp.ndarray ends  # and where each one ends.
    cdef Py_ssize_t count
    cdef ArrayKind kind  # Of the first.
    cdef int ndim
    cdef Py_ssize_t* rows
    cdef Py_ssize_t row_words
    cdef Py_ssize_t* borders  # Room for a concatenation's, after the rows.
    cdef list dtypes  # Each is listed once.
    cdef Recipe* recipes  # One for each of those.
    cdef Py_ssize_t longest[MAX_RANK]
    cdef Py_ssize_t shortest[MAX_RANK]
    cdef Py_ssize_t usual_strides[MAX_RANK]  # Those of the first input that has a stride along the axis.
    cdef uint32_t unusual_strides  # A bit for each axis along which some input has another.

    def __dealloc__(self):
        PyMem_Free(self.rows)
        PyMem_Free(self.recipes)

    cdef inline Py_ssize_t* row(self, Py_ssize_t number) noexcept:
        return self.rows + number * self.row_words

    cdef inline cnp.dtype locate_one(self, Located* source, Py_ssize_t number):
        if self.integers is None:
            return locate(source, self.operands[number])
        cdef Py_ssize_t start = (<Py_ssize_t*>self.ends.data)[number - 1] if number else 0
        source.kind = NDARRAY
        source.axes[0] = (<Py_ssize_t*>self.ends.data)[number] - start
        source.view = View(
            self.integers.data + start * sizeof(int64_t), 1, &source.axes[0], NULL, sizeof(int64_t)
        )
        return self.integers.descr

    cdef tuple shape_of(self, Py_ssize_t number):
        cdef Located source
        self.locate_one(&source, number)
        return shape_tuple(source.view.ndim, source.view.lengths)

    cdef bint read_integer_lists(self) except -1:
        """Sentences of tokens go into one array, which is quicker and smaller than an array for each."""
        cdef cnp.npy_intp total = 0, count = self.count
        for x in self.operands:
            if type(x) is not list:
                return False
            total += len(<list>x)
        cdef cnp.ndarray integers = cnp.PyArray_EMPTY(1, &total, cnp.NPY_INT64, False)
        cdef cnp.ndarray ends = cnp.PyArray_EMPTY(1, &count, cnp.NPY_INTP, False)
        cdef Py_ssize_t end = 0
        for number in range(count):
            length = read_plain_integers(<int64_t*>integers.data + end, total - end, self.operands[number])
            if length < 0:
                return False
            end += length
            (<Py_ssize_t*>ends.data)[number] = end
        if end:  # With no value at all, they are as empty lists are.
            self.integers = integers
            self.ends = ends
        return end != 0

    cdef int read_operands(self, bint loads_lazy_arrays) except -1:
        """This may run Python code."""
        for i in range(self.count):
            x = self.operands[i]
            if cnp.PyArray_CheckExact(x):
                continue
            if (type(x) is list or type(x) is tuple) and not x:
                self.operands[i] = EMPTY_LIST
            else:
                self.operands[i] = as_loaded(as_operand(x)) if loads_lazy_arrays else as_operand(x)
        return 0

    cdef int locate_all(self, bint converts) except -1:
        """Fill in the rows. This runs no Python code, so they hold until some is run."""
        cdef Located source
        cdef cnp.dtype dtype, latest = None
        cdef Py_ssize_t dtype_number = 0
        cdef uint32_t has_stride = 0
        self.dtypes = []
        self.unusual_strides = 0
        for number in range(self.count):
            operand = self.operands[number]
            dtype = self.locate_one(&source, number)
            if number == 0:
                self.start_rows(&source)
            elif source.view.ndim != self.ndim:
                self.refuse_shape(number, "all must have one rank")
            if dtype is not latest and operand is not EMPTY_LIST:
                dtype_number = self.number_dtype(dtype, number, converts)
                latest = dtype

            row = self.row(number)
            row[<int>ADDRESS] = <Py_ssize_t>source.view.data
            row[<int>DTYPE_NUMBER] = dtype_number
            strides = row + <int>LENGTHS + self.ndim
            list_strides(strides, &source.view)
            for axis in range(self.ndim):
                length = source.view.lengths[axis]
                row[<int>LENGTHS + axis] = length
                self.longest[axis] = max(self.longest[axis], length)
                self.shortest[axis] = min(self.shortest[axis], length)
                if length > 1 and not has_stride >> axis & 1:
                    has_stride |= 1U << axis
                    self.usual_strides[axis] = strides[axis]
                self.unusual_strides |= (
                    <uint32_t>(length > 1 and strides[axis] != self.usual_strides[axis]) << axis
                )
        if not self.dtypes:
            self.dtypes.append(EMPTY_LIST.descr)
        return 0

    cdef int start_rows(self, const Located* first) except -1:
        self.kind = first.kind
        self.ndim = first.view.ndim
        self.row_words = <int>LENGTHS + 2 * self.ndim
        for axis in range(self.ndim):
            self.longest[axis] = self.shortest[axis] = first.view.lengths[axis]
            self.usual_strides[axis] = 0
        PyMem_Free(self.rows)
        self.rows = <Py_ssize_t*>PyMem_Malloc((self.count * (self.row_words + 1) + 1) * sizeof(Py_ssize_t))
        if not self.rows:
            raise MemoryError()
        self.borders = self.row(self.count)
        return 0

    cdef int refuse_shape(self, Py_ssize_t number, str rule) except -1:
        raise ValueError(
            f"{self.operation.decode()}arrays[{number}] has shape {self.shape_of(number)}, but arrays[0] has "
            f"shape {self.shape_of(0)}: {rule}"
        )

    cdef Py_ssize_t number_dtype(self, cnp.dtype dtype, Py_ssize_t number, bint converts) except -1:
        for known in range(len(self.dtypes)):
            if cnp.PyArray_EquivTypes(<cnp.dtype>self.dtypes[known], dtype):
                return known
        if self.dtypes and not converts:
            first = <cnp.dtype>self.dtypes[0]
            if not is_byte_swapped(dtype, first):
                raise TypeError(
                    f"{self.operation.decode()}arrays[{number}] has dtype {dtype}, but arrays[0] has "
                    f"dtype {first}. Nothing is promoted: pass dtype="
                )
        self.dtypes.append(dtype)
        return len(self.dtypes) - 1

    cdef bint any_overlaps(self, const View* target) except -1:
        cdef View view
        for number in range(self.count):
            row = self.row(number)
            itemsize = (<cnp.dtype>self.dtypes[row[<int>DTYPE_NUMBER]]).itemsize
            view = View(
                <char*>row[<int>ADDRESS],
                self.ndim,
                row + <int>LENGTHS,
                row + <int>LENGTHS + self.ndim,
                itemsize,
            )
            if views_overlap(&view, target):
                return True
        return False

    cdef inline PerBox lengths_along(self, int axis) noexcept:
        return PerBox(
            self.rows + <int>LENGTHS + axis, self.row_words if self.shortest[axis] < self.longest[axis] else 0
        )

    cdef void list_arrays(self, Batch* batch) noexcept:
        """Fill in the table for a box that is the whole of each input."""
        batch.count = self.count
        batch.backward = False
        batch.ndim = self.ndim
        batch.data = PerBox(self.rows + <int>ADDRESS, self.row_words)
        batch.array = NULL
        for i in range(self.ndim):
            axis = &batch.axes[i]
            axis.begin = axis.low = zeros()
            axis.length = axis.high = self.lengths_along(i)
            axis.stride = PerBox(&self.usual_strides[i], 0)
            if self.unusual_strides >> i & 1:
                axis.stride = PerBox(self.rows + <int>LENGTHS + self.ndim + i, self.row_words)
            axis.flips = Flips(NULL, 0)
            axis.packed_axis = i

    cdef int list_recipes(
        self, Batch* batch, Arithmetic arithmetic, cnp.dtype wanted, const View* out
    ) except -1:
        batch.recipe_count = len(self.dtypes)
        batch.recipe = PerBox(self.rows + <int>DTYPE_NUMBER, self.row_words if batch.recipe_count > 1 else 0)
        batch.recipes = self.recipes = <Recipe*>PyMem_Malloc(batch.recipe_count * sizeof(Recipe))
        if not self.recipes:
            raise MemoryError()
        for i in range(batch.recipe_count):
            arithmetic.write_recipe(self.recipes + i, <cnp.dtype>self.dtypes[i], wanted, out)
        return 0


cdef Inputs read_inputs(arrays, const char* operation, bint loads_lazy_arrays):
    """This may run Python code."""
    if not PySequence_Check(arrays):
        raise TypeError(
            f"{operation.decode()}arrays must be a sequence, such as a list, not {type(arrays).__name__}"
        )
    cdef list operands = list(arrays)
    if not operands:
        raise ValueError(f"{operation.decode()}arrays is empty, so the result has no shape")
    cdef Inputs inputs = Inputs.__new__(Inputs)
    inputs.operation = operation
    inputs.operands = operands
    inputs.count = len(operands)
    if not inputs.read_integer_lists():
        inputs.read_operands(loads_lazy_arrays)
    return inputs
