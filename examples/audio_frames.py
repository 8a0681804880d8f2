"""int16 audio to overlapping float32 frames under a Hann window, ready for an FFT, in one pass."""

from timeit import repeat

import numpy as np

import sslice

RATE, WINDOW, HOP = 16_000, 400, 160

audio = (20_000 * np.sin(2 * np.pi * 440 * np.arange(30 * RATE) / RATE)).astype(np.int16)
frames = np.lib.stride_tricks.sliding_window_view(audio, WINDOW)[::HOP]
window = np.hanning(WINDOW).astype(np.float32) / 32768


def with_sslice():
    return sslice.copy(frames, np.float32, scale=window)


def with_numpy():
    return frames * window


assert np.array_equal(with_sslice(), with_numpy())
print("loudest:", abs(np.fft.rfft(with_sslice()[0])).argmax() * RATE / WINDOW, "Hz")
for way in (with_sslice, with_numpy):
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")
