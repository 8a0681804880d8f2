"""The part of check_cibuildwheel.sh that reads the table with cibuildwheel's own parser."""

import os
import re
import subprocess
import sys
import tempfile
import tomllib
from importlib import import_module
from pathlib import Path

PYTHONS = ["314", "314t", "315", "315t"]
PROJECT = tomllib.loads(Path("pyproject.toml").read_text())
NEEDS = [
    *PROJECT["build-system"]["requires"],
    *PROJECT["project"]["dependencies"],
    *PROJECT["project"]["optional-dependencies"]["test"],
]


def output_of(module: str, *arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-m", module, *arguments], text=True)


def image_of(identifier: str, arch: str) -> str:
    options = import_module("cibuildwheel.options")
    table = options.Options("linux", options.CommandLineArguments.defaults(), os.environ)
    return str(table.build_options(identifier).manylinux_images[arch])


def platform_tags(image: str, arch: str) -> list[str]:
    """What pip accepts in that image."""
    match = re.search(r"manylinux(?:2014|_2_(\d+))_\w+@sha256:", image)
    assert match, f"{image} is not one of cibuildwheel's pinned images"
    glibc = int(match[1] or 17)
    return [f"manylinux2014_{arch}", *(f"manylinux_2_{minor}_{arch}" for minor in range(17, glibc + 1))]


with tempfile.TemporaryDirectory() as folder:
    for arch in ["x86_64", "aarch64"]:
        listed = output_of("cibuildwheel", "--print-build-identifiers", "--platform=linux", f"--archs={arch}")
        identifiers = [f"cp{python}-manylinux_{arch}" for python in PYTHONS]
        assert listed.split() == identifiers, listed
        for python, identifier in zip(PYTHONS, identifiers, strict=True):
            image = image_of(identifier, arch)
            target = [f"--platform={tag}" for tag in platform_tags(image, arch)]
            target += [f"--python-version={python.rstrip('t')}", f"--abi=cp{python}"]
            log = output_of("pip", "download", "--only-binary=:all:", f"--dest={folder}", *target, *NEEDS)
            print(identifier, image.split("@")[0], re.findall(r"numpy-[\d.]+", log)[-1], flush=True)
