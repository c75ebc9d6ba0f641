"""What lies between a mouth and the model: the speaker's build, a room, a microphone, noise."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import fft, signal

from antiphon.audio import RATE, Samples, resample

TELEPHONE_RATE = 8_000


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def at_level(samples: Samples, decibels: float) -> Samples:
    """Scaled to this RMS level, relative to full scale."""
    return np.asarray(samples * (gain(decibels) / (samples.std() + 1e-9)), np.float32)


def draw_pitch(random: Generator) -> float:
    return float(np.exp(random.uniform(-0.15, 0.15)))


def shift_pitch(samples: Samples, factor: float) -> Samples:
    """Play faster or slower, which moves pitch and formants as a smaller or larger speaker does."""
    return resample(samples, RATE * factor)


def _colour(samples: Samples, random: Generator, ripple: float, tilt: float = 0.0) -> Samples:
    """Filter by a smooth random response: `ripple` dB of bumps and `tilt` dB an octave."""
    size = fft.next_fast_len(len(samples), real=True)
    octaves = np.log2(np.maximum(fft.rfftfreq(size, 1 / RATE), 30) / 1000)
    response = np.interp(octaves, np.linspace(-4, 3.6, 9), random.normal(0, ripple, 9))
    spectrum = fft.rfft(samples, size) * (10 ** ((response + tilt * octaves) / 20)).astype("f")
    return np.asarray(fft.irfft(spectrum, size)[: len(samples)], np.float32)


def room_noise(length: int, random: Generator) -> Samples:
    """At unit level: hiss or rumble, sometimes swelling, humming or knocking."""
    noise = random.standard_normal(length, np.float32)
    time = np.arange(length, dtype=np.float32) / RATE
    if random.random() < 0.3:
        moments = np.linspace(0, time[-1], int(time[-1] * random.uniform(0.3, 4)) + 2)
        noise *= np.exp(np.interp(time, moments, random.normal(0, 0.5, len(moments))))
    if random.random() < 0.25:
        for start in random.integers(0, length, random.poisson(length / RATE / 2)):
            knock = noise[start : start + RATE // 5]
            knock *= 1 + random.uniform(3, 30) * np.exp(
                -time[: len(knock)] * random.uniform(30, 300)
            )
    noise = at_level(_colour(noise, random, 3.0, random.uniform(-7, 0.5)), 0)
    if random.random() < 0.25:
        base = random.choice([50.0, 60.0, 100.0, 120.0, random.uniform(150, 2000)])
        for harmonic in range(1, 5):
            noise += random.uniform(0, 2 / harmonic) * np.sin(2 * np.pi * base * harmonic * time)
    return at_level(noise, 0)


@dataclass(frozen=True)
class Setting:
    """One room and microphone."""

    level: float  # of speech, in dB relative to full scale
    snr: float | None  # None: digital silence between words
    gated: bool  # noise comes and goes with the speech, as behind a noise gate
    reverb: float | None  # seconds to fall by 60 dB
    ripple: float  # of the microphone's response, in dB
    rate: int  # the lowest sample rate on the way

    @classmethod
    def draw(cls, random: Generator) -> Setting:
        return cls(
            level=random.triangular(-54, -22, -12),
            snr=random.uniform(6, 45) if random.random() < 0.65 else None,
            gated=random.random() < 0.25,
            reverb=random.uniform(0.1, 0.7) if random.random() < 0.35 else None,
            ripple=random.choice([0.0, 3.0, 6.0]),
            rate=int(random.choice([TELEPHONE_RATE, 16_000, RATE], p=[0.3, 0.2, 0.5])),
        )

    def record(self, dry: Samples, spans: list[tuple[int, int]], random: Generator) -> Samples:
        """`dry` has speech at unit level within `spans`, and silence elsewhere."""
        sound = dry
        if self.reverb:
            time = np.arange(int(self.reverb * RATE)) / RATE
            tail = random.standard_normal(len(time)) * 1e-3 ** (time / self.reverb)
            tail *= gain(-random.uniform(2, 18)) / np.linalg.norm(tail)
            sound = sound + signal.oaconvolve(sound, tail.astype(np.float32))[: len(dry)]
        if self.ripple:
            sound = _colour(sound, random, self.ripple)
        if self.snr is not None:
            noise = room_noise(len(dry), random) * gain(-self.snr)
            if self.gated and spans:
                is_open = np.zeros(len(dry), bool)
                for start, end in spans:
                    before, after = random.integers(0, RATE // 4, 2)
                    is_open[max(start - before, 0) : end + after] = True
                noise *= is_open
            sound = sound + noise
        if self.rate != RATE:
            narrowed = resample(resample(sound, RATE, self.rate), self.rate)
            sound = np.pad(narrowed, (0, RATE // 100))[: len(dry)]
        # Rounding to 16 bits turns the filters' faint ringing back into true digital silence.
        scaled = np.rint(np.clip(sound * gain(self.level), -1, 1) * 32768) / 32768
        return np.asarray(scaled, np.float32)
