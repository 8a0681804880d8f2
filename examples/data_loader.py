"""CIFAR-style augmentation in forked DataLoader workers: pad, crop, flip and normalise in one call."""

from timeit import repeat

import numpy as np
import torch

import sslice

SIDE, MARGIN, BATCH = 32, 4, 64
norm = sslice.normalization([0.491, 0.482, 0.447], [0.247, 0.243, 0.262], axis=-3, max_value=255)


def draw(indices):
    """For each image, where its box begins and whether it is mirrored. torch seeds each worker apart."""
    shifts = torch.randint(-MARGIN, MARGIN + 1, (len(indices), 2)).numpy()
    flip = np.outer(torch.rand(len(indices)) < 0.5, [False, False, True])
    return np.column_stack([indices, shifts]), flip


def with_sslice(planes, begin, flip):
    # A size of None picks the image. The offset is what black becomes, so it is the pad.
    size, axes = [None, SIDE, SIDE], [0, 2, 3]
    return sslice.crop(planes, begin, size, axes, flip=flip, pad=norm["offset"], dtype=np.float32, **norm)


def with_numpy(planes, begin, flip):
    padded = np.pad(planes[begin[:, 0]], [(0, 0), (0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)])
    crops = [
        image[:, y : y + SIDE, x : x + SIDE][..., :: -1 if mirrored else 1]
        for image, (y, x), mirrored in zip(padded, begin[:, 1:] + MARGIN, flip[:, 2], strict=True)
    ]
    return np.stack(crops) * np.float32(norm["scale"]) + np.float32(norm["offset"])


class Tinted(torch.utils.data.Dataset):
    """Images with a red or a blue tint. The label says which."""

    def __init__(self, count):
        self.labels = np.arange(count) % 2
        images = np.random.default_rng(0).integers(0, 128, (count, SIDE, SIDE, 3), np.uint8)
        images[np.arange(count), ..., 2 * self.labels] += 100
        self.planes = images.transpose(0, 3, 1, 2)

    def __len__(self):
        return len(self.labels)

    def __getitems__(self, indices):
        """The loader asks for a whole batch. Tensors leave a worker through shared memory."""
        crops = with_sslice(self.planes, *draw(indices))
        return torch.from_numpy(crops), torch.from_numpy(self.labels[indices])


def pass_on(batch):
    """The batch is complete. The default collator would want it split into samples, to stack them again."""
    return batch


if __name__ == "__main__":
    torch.manual_seed(0)
    data = Tinted(16 * BATCH)
    job = data.planes, *draw(range(BATCH))
    assert np.array_equal(with_sslice(*job), with_numpy(*job))
    for way in (with_sslice, with_numpy):
        print(f"{way.__name__}: {min(repeat(lambda way=way: way(*job), number=1)) * 1e3:.3f} ms")

    loader = torch.utils.data.DataLoader(
        data, BATCH, shuffle=True, collate_fn=pass_on, num_workers=2, multiprocessing_context="fork"
    )
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 2, 3), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)
    for crops, labels in loader:
        scores = model(crops)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, labels).backward()
        optimizer.step()

    accuracy = (scores.argmax(1) == labels).float().mean().item()
    assert accuracy == 1
    print("batch", tuple(crops.shape), "accuracy", accuracy)
