"""Keep torch.compile out of the Python code that a call runs.

torch.compile cannot trace a compiled function, so it breaks its graph and calls it. But it still intercepts
every Python function that starts meanwhile, ours and those of h5py or zarr, and tries to compile that, with
torch's operations in place of NumPy's. So each Python function that our compiled code calls is `@untraced`.
Whatever that function calls in turn is covered too.
"""

cimport cython

import functools
import sys
from types import MethodType

cdef dict modules = sys.modules


cdef object find_switch():
    """torch's function that swaps this thread's interceptor, if torch.compile is loaded.

    It is private. `torch.compiler.disable` makes the same two calls that we do, but from Python, which costs
    every call more than reading a short list does.
    """
    if "torch._dynamo" not in modules:
        return None
    try:
        return modules["torch"]._C._dynamo.eval_frame.set_eval_frame
    except AttributeError:  # Calls outside torch.compile must go on working if torch moves it.
        return None


@cython.final
@cython.internal
cdef class Untraced:
    """It is compiled code itself, so that torch.compile has no Python frame to intercept on the way in."""

    cdef object function
    cdef dict __dict__  # The function's name and docstring.

    def __call__(self, *arguments, **keywords):
        set_interceptor = find_switch()
        if set_interceptor is None:
            return self.function(*arguments, **keywords)
        interceptor = set_interceptor(None)
        try:
            return self.function(*arguments, **keywords)
        finally:
            set_interceptor(interceptor)

    def __get__(self, instance, owner):
        return self if instance is None else MethodType(self, instance)


def untraced(function):
    """Decorate a function, so that it runs as plain Python inside torch.compile.

    It suits `__call__`, and a method that only our own calls use. It does not suit a method that users call
    by name, since torch.compile leaves out `self` when it traces such a call.
    """
    cdef Untraced wrapper = Untraced.__new__(Untraced)
    wrapper.function = function
    return functools.update_wrapper(wrapper, function)
