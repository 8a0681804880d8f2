"""Check an installed sslice: its licence files, the quickstart, and a converted, padded crop.

Run it in a folder that has examples/ and no sslice/.
"""

import re
import runpy
from importlib.metadata import distribution

import numpy as np

import sslice

installed = distribution("sslice")
files = {path.name: path for path in installed.files or []}
assert sslice.__file__ == str(installed.locate_file("sslice/__init__.py")), "another sslice was imported"

texts = {"GPL-3.0.txt", "GCC-exception-3.1.txt", "libgomp-NOTICE.txt"}
assert not any(name in entry for entry in installed.metadata.get_all("License-File", []) for name in texts)
if any(re.match(r"libgomp.*\.so", name) for name in files):
    assert texts <= files.keys()
    assert re.search(r"^Version: \d+\..*\nSource: .*https://", files["libgomp-NOTICE.txt"].read_text(), re.M)
else:
    assert not texts & files.keys()

runpy.run_path("examples/quickstart.py", run_name="__main__")

frame = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
crop = sslice.crop(frame, [-4, 40], [32, 32], pad=-9, dtype=np.float32, scale=1 / 256, offset=-0.5)
expected = np.full((32, 32, 3), -9, np.float32)
expected[4:, :24] = frame[:28, 40:] / 256 - 0.5
np.testing.assert_array_equal(crop, expected, strict=True)
print(f"sslice {sslice.__version__} works as installed")
