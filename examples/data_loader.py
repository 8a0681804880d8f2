"""Train a small model on random crops, which forked DataLoader workers cut with sslice."""

import numpy as np
import torch

import sslice

FRAME, CROP = 96, 32


class RandomCrops(torch.utils.data.Dataset):
    """BGR frames with a red or a blue tint, as RGB planes. The label says which."""

    def __init__(self, count):
        self.labels = np.arange(count) % 2
        self.frames = np.random.default_rng(0).integers(0, 128, (count, FRAME, FRAME, 3), np.uint8)
        self.frames[np.arange(count), ..., 2 * self.labels] += 100

    def __len__(self):
        return len(self.frames)

    def __getitem__(self, i):
        top, left = torch.randint(FRAME - CROP + 1, (2,)).tolist()
        planes = self.frames[i, ..., ::-1].transpose(2, 0, 1)
        # The result is an ndarray, which default_collate stacks as it would NumPy's own.
        return sslice.slice(planes, [0, top, left], [3, CROP, CROP]), self.labels[i]


if __name__ == "__main__":
    torch.manual_seed(0)
    loader = torch.utils.data.DataLoader(
        RandomCrops(256), batch_size=16, shuffle=True, num_workers=2, multiprocessing_context="fork"
    )
    model = torch.nn.Sequential(torch.nn.Conv2d(3, 2, 3), torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten())
    optimizer = torch.optim.SGD(model.parameters(), lr=0.5)

    for crops, labels in loader:
        scores = model(crops / 255 - 0.5)
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(scores, labels).backward()
        optimizer.step()

    accuracy = (scores.argmax(1) == labels).float().mean().item()
    assert accuracy == 1
    print("batch", tuple(crops.shape), "accuracy", accuracy)
