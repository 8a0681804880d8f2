"""The power spectrogram of a tone, slicing and squaring in one pass."""

import numpy as np

import sslice

RATE, WINDOW, HOP = 16_000, 400, 160

audio = np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE).astype(np.float32)
frames = np.lib.stride_tricks.sliding_window_view(audio, WINDOW)[::HOP]
spectrum = np.fft.rfft(frames * np.hanning(WINDOW).astype(np.float32))[:-1]

# The real and imaginary parts are views with a step of two floats, which square reads in place.
power = sslice.square(spectrum.real)
power += sslice.square(spectrum.imag)

assert np.allclose(power, np.abs(spectrum) ** 2)
print("loudest:", power.sum(axis=0).argmax() * RATE / WINDOW, "Hz")
