"""int16 audio to overlapping float32 frames under a Hann window, ready for an FFT, and back to audio."""

from timeit import repeat

import numpy as np

import sslice

RATE, WINDOW, HOP, FULL_SCALE = 16_000, 400, 100, 32768

audio = (20_000 * np.sin(2 * np.pi * 440 * np.arange(10 * RATE) / RATE)).astype(np.int16)
# The first frames begin before the audio, so that every sample lies under as many as any other.
starts = np.arange(HOP - WINDOW, len(audio), HOP)
hann = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
analysis = hann / FULL_SCALE
# At this hop the squares of the windows add up to one number everywhere, so dividing by it needs no pass.
synthesis = hann * FULL_SCALE / np.sum(hann[::HOP] ** 2)


def with_sslice():
    frames = sslice.crop(audio, starts, WINDOW, pad=0, dtype=np.float32, scale=analysis)
    total = np.zeros(len(audio), np.float32)
    sslice.paste(frames, starts, WINDOW, out=total, trim=True, add=True, scale=synthesis)
    return frames, sslice.copy(total, np.int16)


def with_numpy():
    padded = np.pad(audio, WINDOW)
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[starts + WINDOW] * analysis
    total = np.zeros(len(padded), np.float32)
    for frame, start in zip(frames * synthesis, starts + WINDOW, strict=True):
        total[start : start + WINDOW] += frame
    return frames, np.rint(total[WINDOW:-WINDOW]).astype(np.int16)


frames, restored = with_sslice()
assert np.array_equal(restored, audio)
assert all(map(np.array_equal, (frames, restored), with_numpy(), strict=True))
print("loudest:", abs(np.fft.rfft(frames[len(frames) // 2])).argmax() * RATE / WINDOW, "Hz")
for way in (with_sslice, with_numpy):
    print(f"{way.__name__}: {min(repeat(way, number=1)) * 1e3:.3f} ms")
