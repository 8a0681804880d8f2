"""Samples a second through a real DataLoader, beside torchvision v2, albumentations and batched NumPy."""

import os
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

DATA_SETS = ("cifar", "jpeg")


def add_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--data", nargs="+", choices=DATA_SETS, default=DATA_SETS)
    add("--workers", nargs="+", type=int, default=[0, 2], help="numbers of worker processes (default: 0 2)")
    add("--seconds", type=float, default=0.4, help="the length of one turn (default: 0.4)")


def main(options: Namespace) -> None:
    # Otherwise importing albumentations asks the network for its latest version.
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    # These load the frameworks, which the other commands keep out of this process.
    from . import cifar, jpeg, race

    if "cifar" in options.data:
        race.compare("CIFAR", cifar.pipelines(), options)
    if "jpeg" in options.data:
        with tempfile.TemporaryDirectory() as folder:
            race.compare("JPEG files", jpeg.pipelines(Path(folder)), options)
