"""Run a plan over the blocks of a video on Dask's distributed scheduler."""

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import sslice

BLOCK = (4, 240, 320, 3)
half_size_rgb = sslice.Plan(BLOCK, np.s_[:, ::2, ::2, ::-1])


def run_block(block, plan):
    return plan(block)


if __name__ == "__main__":
    # Give Client a scheduler's address instead to go past one machine.
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        video = da.random.default_rng(0).integers(0, 256, (16, *BLOCK[1:]), np.uint8, chunks=BLOCK)
        small = video.map_blocks(run_block, half_size_rgb, chunks=half_size_rgb.output_shape, meta=video)
        assert np.array_equal(small.compute(), video[:, ::2, ::2, ::-1].compute())

        # Tensors travel too.
        assert client.submit(sslice.square, sslice.Tensor([1, 2, 3])).result().tolist() == [1, 4, 9]
        print("video", small.shape)
