import numpy as np
import pytest
from scipy import signal

from tests.acoustics import RATE, spl
from workbench.dsp.blocks import rechunk
from workbench.dsp.meters.clipping import Clipping
from workbench.dsp.meters.filter_bank import gain, third_octave_filter
from workbench.dsp.meters.levels import sound_levels
from workbench.dsp.meters.traces import ALL
from workbench.dsp.meters.true_peak import TruePeak
from workbench.dsp.octaves import octave_bands

# IEC 61260-1:2014, table 1, class 1: octaves from the centre, and the least and most attenuation.
CLASS_1 = np.array(
    [
        *[(0, -0.4, 0.4), (1 / 8, -0.4, 0.5), (1 / 4, -0.4, 0.7), (3 / 8, -0.4, 1.4)],
        *[(1 / 2, 1.2, 5.3), (1, 16.6, np.inf), (2, 40.5, np.inf), (3, 60, np.inf)],
        (4, 70, np.inf),
    ]
)


@pytest.mark.parametrize(
    "rate_hz",
    [8000, 11025, 16000, 22050, 24000, 25600, 32000, 32768, 44100, 45000, 48000, 51200, 96000],
)
def test_every_third_octave_meets_class_1(rate_hz):
    octaves, least, most = CLASS_1.T
    ratios = 1 + (10**0.05 - 1) / (10**0.15 - 1) * (10 ** (0.3 * octaves) - 1)
    bands = octave_bands(20, min(0.499 * rate_hz, 23000))
    for centre_hz, *edges in zip(
        bands.centres_hz, bands.edges_hz, bands.edges_hz[1:], strict=False
    ):
        sections = third_octave_filter(*edges, rate_hz)
        assert max(np.abs(np.roots([1, *each[3:]])).max() for each in sections) < 1
        for hz in (centre_hz / ratios, centre_hz * ratios):
            loss = -20 * np.log10(gain(sections, hz, rate_hz))
            assert ((least <= loss) & (loss <= most))[hz < rate_hz / 2].all(), (centre_hz, loss)
        hz = np.linspace(centre_hz / 4, min(4 * centre_hz, rate_hz / 2), 4000)
        passed = np.trapezoid(gain(sections, hz, rate_hz) ** 2 / hz, hz)
        assert 10 * np.log10(passed / np.log(10**0.1)) == pytest.approx(0, abs=0.4)


@pytest.mark.parametrize("hz", [1000, 12000, 16000, 19000])
def test_a_click_has_one_peak_at_every_sample_phase(hz):
    found = []
    for shift in (0, 0.13, 0.25, 0.5):
        time_s = (np.arange(4800) - 2400 - shift) / RATE
        click = 10 * np.cos(2 * np.pi * hz * time_s) * np.exp(-((time_s / 3e-4) ** 2))
        found.append([spl(each.peak) for each in sound_levels([click], RATE).values()])
    assert np.array(found)[:, 2] == pytest.approx(spl(100), abs=0.03)
    assert np.ptp(found, axis=0).max() < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_the_true_peak_agrees_with_resampling_whatever_the_blocks(seed):
    rng = np.random.default_rng(seed)
    samples = signal.resample(rng.normal(size=800), 1000) * np.hanning(1000)
    peak = TruePeak(ALL)
    for block in rechunk([samples], int(rng.integers(1, 200))):
        peak.add(block)
    assert peak.value == pytest.approx(np.abs(signal.resample(samples, 64000)).max(), rel=0.003)


def is_clipped(samples, bits=16):
    watch = Clipping()
    steps = 2.0 ** (bits - 1)
    for block in rechunk([np.float32(np.round(samples * steps) / steps)], 20000):
        watch.add(block)
    return watch.found


@pytest.mark.parametrize("level", [0.891, 0.1])
@pytest.mark.parametrize("hz", [90, 700, 3100, 9100])
def test_a_knock_is_seen_to_clip_below_full_scale(hz, level):
    time_s = np.arange(RATE // 2) / RATE
    knock = np.r_[np.zeros(30000), np.sin(2 * np.pi * hz * time_s) * np.exp(-time_s / 0.008)]
    knock += np.random.default_rng(hz).normal(0, 0.001, len(knock))
    knock *= level / np.abs(knock).max()
    for bits in (16, 24):
        assert not is_clipped(knock, bits)
        assert is_clipped(np.clip(1.5 * knock, -level, level), bits)


def test_clipping_is_seen_through_dither():
    rng = np.random.default_rng(0)
    hum = np.clip(np.sin(np.arange(RATE) * 0.03), -0.6, 0.6)
    assert is_clipped(hum + rng.normal(0, 2**-15, RATE))


@pytest.mark.parametrize("bits", [8, 16, 24])
def test_test_signals_and_coarse_steps_are_not_clipping(bits):
    rng, time_s = np.random.default_rng(bits), np.arange(RATE) / RATE
    sounds = [
        rng.normal(0, 0.2, RATE),
        rng.uniform(-1, 1, RATE),
        rng.normal(0, 0.2, 9000).repeat(4),
    ]
    for hz in (5, 50, 441, 997, 1000, 6000, 12000):
        phase = 2 * np.pi * hz * time_s
        sounds += [np.sin(phase), np.sin(phase + 0.3), signal.square(phase), signal.sawtooth(phase)]
        sounds += [np.sin(phase) + rng.normal(0, 1e-4, RATE), np.sin(phase) + np.sin(3 * phase) / 9]
    for level in (0.9, 0.05, 0.002, 0.0002):
        assert [at for at, each in enumerate(sounds) if is_clipped(level * each, bits)] == []
