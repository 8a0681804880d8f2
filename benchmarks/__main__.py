"""Measure sslice. With no command, `leads` runs. Use taskset to give every library fewer cores."""

import os
import platform
import re
import sys
from argparse import ArgumentParser
from pathlib import Path

from . import calls, host, leads, loaders, rates, report, sweep, threads
from .timing import steady_malloc

COMMANDS = {
    m.__name__.rpartition(".")[2]: m for m in (leads, report, rates, calls, host, threads, sweep, loaders)
}


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    cpu = model[1] if model else platform.machine()
    return f"{cpu}, {len(os.sched_getaffinity(0))} CPUs, Python {platform.python_version()}"


def main(arguments: list[str]) -> None:
    parser = ArgumentParser("python -m benchmarks", description=__doc__)
    commands = parser.add_subparsers(dest="command")
    for name, module in COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_options(command)
        if module is not report:
            command.add_argument("--rounds", type=int, default=5, help="turns for each rival (default: 5)")
    if not arguments or arguments[0] not in (*COMMANDS, "-h", "--help"):
        arguments = ["leads", *arguments]
    options = parser.parse_args(arguments)
    if getattr(options, "rounds", 1) < 1:
        parser.error("--rounds must be positive")
    options.machine = describe_machine()
    if options.command != "report":
        print(options.machine)
    steady_malloc()
    COMMANDS[options.command].main(options)


if __name__ == "__main__":
    main(sys.argv[1:])
