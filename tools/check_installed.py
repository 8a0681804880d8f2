"""Check an installed sslice: its licence files, the quickstart, a padded crop, an unequal batch and a paste.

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
crop = sslice.crop(frame, [-4, 40], [32, 32], pad=-9.0, dtype=np.float32, scale=1 / 256, offset=-0.5)
expected = np.full((32, 32, 3), -9, np.float32)
expected[4:, :24] = frame[:28, 40:] / 256 - 0.5
np.testing.assert_array_equal(crop, expected, strict=True)

batch = sslice.stack([frame[:5, :9], frame[:7, :4]], pad=0)
expected_batch = np.zeros((2, 7, 9, 3), np.uint8)
expected_batch[0, :5] = frame[:5, :9]
expected_batch[1, :, :4] = frame[:7, :4]
np.testing.assert_array_equal(batch, expected_batch, strict=True)

canvas = np.zeros((9, 12, 3), np.float32)
sslice.paste(batch, [[0, 0], [4, 2]], [7, 9], out=canvas, trim=True, add=True, dtype=np.float32)
expected_canvas = np.zeros_like(canvas)
expected_canvas[:7, :9] += batch[0]
expected_canvas[4:, 2:11] += batch[1, :5]
np.testing.assert_array_equal(canvas, expected_canvas, strict=True)
print(f"sslice {sslice.__version__} works as installed")
