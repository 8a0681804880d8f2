"""A loader of JPEG files whose workers send bytes, which the main process converts.

A worker has to copy its batch into shared memory. That costs more than the conversion does, and bytes are a
quarter of the size of floats.
"""

import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch

import sslice

FILES, BATCH, SHORT_SIDE, SIDE = 32, 8, 256, 224
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
norm = sslice.normalization(MEAN, STD, axis=-3, max_value=255)


def read_planes(path):
    """The resized image, as a view that is RGB with its channels first."""
    image = cv2.imread(path)
    factor = SHORT_SIDE / min(image.shape[:2])
    return cv2.resize(image, None, fx=factor, fy=factor)[..., ::-1].transpose(2, 0, 1)


class Photos(torch.utils.data.Dataset):
    def __init__(self, paths):
        self.paths = paths

    def __len__(self):
        return len(self.paths)

    def __getitems__(self, indices):
        """Random crops as bytes, and what was drawn, for the check. torch seeds each worker apart."""
        images = [read_planes(self.paths[index]) for index in indices]
        box = (3, SIDE, SIDE)
        choices = torch.tensor([image.shape for image in images]) - torch.tensor(box) + 1
        begin = (torch.rand(choices.shape) * choices).long()
        mirrored = torch.rand(len(images)) < 0.5
        crops = sslice.stack(images, shape=box, begin=begin, flip=np.outer(mirrored, [False, False, True]))
        return torch.from_numpy(crops), list(zip(indices, begin.tolist(), mirrored.tolist(), strict=True))


def pass_on(batch):
    return batch


def with_numpy(path, begin, is_mirrored):
    _, top, left = begin
    crop = read_planes(path)[:, top : top + SIDE, left : left + SIDE]
    mean, std = np.float32([MEAN, STD])[..., None, None]
    return ((crop[..., ::-1] if is_mirrored else crop) / 255 - mean) / std


def write_photos(folder):
    rng = np.random.default_rng(0)
    paths = [str(Path(folder, f"{number}.jpg")) for number in range(FILES)]
    for path in paths:
        size = rng.integers(300, 500, 2).tolist()
        cv2.imwrite(path, cv2.resize(rng.integers(0, 256, (16, 16, 3), np.uint8), size))
    return paths


if __name__ == "__main__":
    cv2.setNumThreads(0)  # OpenCV's threads do not survive a fork.
    with tempfile.TemporaryDirectory() as folder:
        paths = write_photos(folder)
        loader = torch.utils.data.DataLoader(
            Photos(paths),
            BATCH,
            shuffle=True,
            collate_fn=pass_on,
            num_workers=2,
            multiprocessing_context="fork",
        )
        for crops, draws in loader:
            batch = sslice.copy(crops, torch.float32, **norm)
            for sample, (index, begin, is_mirrored) in zip(batch, draws, strict=True):
                assert np.allclose(sample.numpy(), with_numpy(paths[index], begin, is_mirrored), atol=1e-5)
    print(f"batch {tuple(batch.shape)}: {crops.nbytes:,} bytes sent for {batch.nbytes:,}")
