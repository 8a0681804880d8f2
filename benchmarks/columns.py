"""A column of a table: a library or a build of sslice, loaded in a worker of its own."""

import gc
import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .cases import Case
from .data import check
from .libraries import LIBRARIES
from .pastes import Paste
from .timing import SCENES, Call, settle
from .worker import Worker

_routes: dict[str, list[Call]] = {}  # In a worker, those of each case that is being timed.


class Column(NamedTuple):
    library: str
    isa: str = ""
    checkout: str = ""

    def load(self) -> str:
        """Import the library in this process, and return its version."""
        os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
        if self.isa:
            os.environ["SSLICE_ISA"] = self.isa
        if self.checkout:
            sys.path.insert(0, self.checkout)
        import_module(f".libraries.{self.library}", __package__)
        gc.freeze()  # Keeps the framework's own objects out of the collection before each case.
        package = import_module(LIBRARIES[self.library].package)
        if self.checkout and not Path(package.__path__[0]).is_relative_to(self.checkout):
            raise ImportError(f"{self.checkout} holds no sslice")
        return f"{package.__version__}" + (f" ({package.config().isa})" if self.library == "sslice" else "")

    def prepare(self, *cases: Case) -> list[list[str]]:
        """Build and check every route to these cases in this process, and return their expressions."""
        _routes.clear()
        gc.collect()
        for case in cases:
            _routes[case.name] = self._checked_routes(case)
        return [[route.expression for route in _routes[case.name]] for case in cases]

    def _checked_routes(self, case: Case) -> list[Call]:
        if not LIBRARIES[self.library].does(case):
            return []
        inputs = case.inputs()
        routes = list(import_module(f".libraries.{self.library}", __package__).routes(case, inputs))
        expected = case.expected(inputs)
        for route in routes:
            if route.read is None:
                continue
            result = route.read(route.value())
            if not result.flags.c_contiguous or np.may_share_memory(result, inputs[0]):
                raise AssertionError(f"{route.expression} is not a new contiguous result")
            if self.library == "sslice":
                check(result, expected)
            elif isinstance(case, Paste) and case.add:
                # A sum in another order errs in proportion to its largest terms.
                check(result, expected, exact=False, magnitude=float(np.abs(expected).max()))
            else:
                # Others are not charged for a reshape, and may round a conversion in their own way.
                check(result.reshape(expected.shape), expected, exact=not case.converts)
        for route in routes:
            settle(route)
        return routes


def time_route(case_name: str, route: int, scene: str) -> float:
    """In a worker, time a route that `Column.prepare` has built."""
    return SCENES[scene](_routes[case_name][route])


def add_build_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--isa", nargs="+", default=[], help="also time each sslice held to this instruction set, as in avx2")
    add("--checkout", nargs="+", default=[], type=Path, help="also time the sslice built in this folder")


def builds(options: Namespace) -> dict[str, Column]:
    """This sslice and each checkout, on the best instruction set and on each forced one."""
    columns = {"sslice": Column("sslice")}
    columns |= {isa: Column("sslice", isa) for isa in options.isa}
    for path in options.checkout:
        for isa in ("", *options.isa):
            columns[f"{path} {isa}".strip()] = Column("sslice", isa, str(path.resolve()))
    return columns


@contextmanager
def loaded(columns: dict[str, Column]) -> Iterator[tuple[dict[str, Worker], dict[str, str]]]:
    """Each column's worker, and its library's version."""
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        workers = {name: stack.enter_context(Worker()) for name in columns}
        versions = pool.map(lambda name: workers[name].run(columns[name].load), columns)
        yield workers, dict(zip(columns, versions, strict=True))
