"""Count the planner's branches that the plan check and the fuzzer reach, and list the lines of the rest.

    python tools/planner_coverage.py [--share 1]

It needs gcc, gcov, Cython and a checkout that is built and up to date. In a copy of that, it builds again
only the modules that hold the planner's code. A branch is one way out of a test in the generated C, so each
operand of `and`, `or`, `min` and `max` has its own.
"""

import argparse
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

ROOT = Path(__file__).resolve().parents[1]
PLANNER = Path("sslice/_kernels/plan")
# The branches of these find faults in plans, so a correct planner never takes half of them.
CHECKS = {"rules.pyx", "rules.pxd"}
# These call inline functions in the planner's .pxd files, and so have copies of them.
CALLERS = [
    "sslice._kernels.walk",
    "sslice._engine.batch",
    "sslice._engine.copying",
    "sslice._engine.transfer",
]
TESTS = ["tests/engine/test_plans.py", "tests/engine/test_fuzz.py::test_random_calls_agree_with_numpy"]


class Branch(NamedTuple):
    path: Path
    line: int
    position: int  # Among the branches of that line.


def copy_checkout(folder: str) -> None:
    for name in ("sslice", "tests"):
        shutil.copytree(ROOT / name, Path(folder, name))
    for name in ("setup.py", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)


def chosen_isa() -> str:
    command = [sys.executable, "-c", "import sslice; print(sslice.config().isa)"]
    return subprocess.check_output(command, text=True).strip()


def keep_lines_of_functions_only(source: Path) -> None:
    """Cython's own code, such as that which imports the module, would be counted as the planner's."""
    sections = re.split(r"^(?=/\* #### Code section: )", source.read_text(), flags=re.M)
    with source.open("w") as file:
        for section in sections:
            if "Code section: module_code ###" not in section:
                section = '#line 1 "generated"\n' + re.sub(r"^#line .*", "", section, flags=re.M)
            file.write(section)


def build_with_counters(extension: Any, directives: dict[str, object]) -> None:
    """Replace the module with one that counts its branches by the lines of the Cython source."""
    source = f"{extension.name}.c"
    settings = ",".join(f"{name}={value}" for name, value in directives.items())
    translate = [sys.executable, "-m", "cython", "--line-directives", "--no-c-in-traceback", "-X", settings]
    subprocess.run(
        [*translate, "--module-name", extension.name, "-o", source, *extension.sources], check=True
    )
    keep_lines_of_functions_only(Path(source))

    flags = [f"-I{folder}" for folder in [*extension.include_dirs, sysconfig.get_path("include")]]
    flags += [f"-D{name}={value}" for name, value in extension.define_macros]
    # An inlined function would have its branches counted again in each caller.
    flags += [flag for flag in extension.extra_compile_args if "always_inline" not in flag]
    flags += ["-O0", "-w", "-fPIC", "--coverage", "-fprofile-update=atomic"]
    compiled = f"{extension.name}.o"
    library = extension.name.replace(".", "/") + sysconfig.get_config_var("EXT_SUFFIX")
    subprocess.run(["gcc", *flags, "-c", source, "-o", compiled], check=True)
    subprocess.run(["gcc", "-shared", "--coverage", compiled, "-o", library], check=True)


def build() -> None:
    with mock.patch("setuptools.setup"):
        setup = runpy.run_path("setup.py")
    extensions = {extension.name: extension for extension in setup["extensions"]}
    for name in [f"sslice._kernels.plan._planner_{chosen_isa()}", *CALLERS]:
        build_with_counters(extensions[name], setup["DIRECTIVES"])


def count_branches() -> Counter[Branch]:
    """How often each of the planner's branches was taken, in all modules together."""
    counts: Counter[Branch] = Counter()
    for data in Path().glob("*.gcda"):
        report = subprocess.check_output(
            ["gcov", "--branch-probabilities", "--json-format", "--stdout", data]
        )
        for file in json.loads(report)["files"]:
            path = Path(os.path.relpath(file["file"]))
            if path.parent != PLANNER or path.name in CHECKS:
                continue
            for line in file["lines"]:
                for position, branch in enumerate(line["branches"]):
                    counts[Branch(path, line["line_number"], position)] += branch["count"]
    return counts


def print_report(counts: Counter[Branch]) -> None:
    missed = Counter((branch.path, branch.line) for branch, count in counts.items() if not count)
    for (path, line), count in sorted(missed.items()):
        text = path.read_text().splitlines()[line - 1].strip()
        print(f"{path}:{line}: {count} not reached: {text}")
    print(f"{len(counts) - missed.total()} of the planner's {len(counts)} branches were reached.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--share", default="0.3", help="the share of the tests' random cases to run")
    share = parser.parse_args().share
    with tempfile.TemporaryDirectory() as folder:
        copy_checkout(folder)
        os.chdir(folder)
        os.environ.update(PYTHONPATH=folder, SSLICE_TEST_SHARE=share)
        build()
        subprocess.run([sys.executable, "-m", "pytest", "-q", *TESTS], check=True)
        counts = count_branches()
        if not counts:
            sys.exit("gcov found no branch of the planner")
        print_report(counts)


if __name__ == "__main__":
    main()
