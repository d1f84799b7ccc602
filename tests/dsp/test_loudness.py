import tracemalloc

import numpy as np
import pytest

from tests.acoustics import RATE, noise, published, published_signal, tone
from tests.shared import shared
from workbench.dsp.blocks import rechunk
from workbench.dsp.meters.loudness import loudness, steady_loudness
from workbench.dsp.meters.traces import MAX_POINTS


@pytest.mark.parametrize("rate_hz", [8000, 44100, 48000, 51200])
@pytest.mark.parametrize(("level_db", "sone"), [(40, 1), (60, 4)])
def test_a_1_khz_tone_defines_the_sone(level_db, sone, rate_hz):
    found = loudness([tone(1000, level_db, 2, rate_hz)], rate_hz)
    assert found.exceeded[10] == pytest.approx(sone, rel=0.02)
    assert found.steady.phon == pytest.approx(level_db, abs=0.3)


def test_the_standards_spectrum():
    levels = [
        float(row["level_db"]) for row in published("iso532_1/signals/01_third_octave_levels.csv")
    ]
    found = steady_loudness(np.array(levels))
    assert (found.sone, found.phon) == pytest.approx((83.296, 103.802), abs=0.005)
    table = shared("reference/psychoacoustics/iso532_1/specific_loudness_signal_1.csv")
    assert found.specific == pytest.approx(np.loadtxt(table, encoding="utf-8-sig"), abs=0.01)


def test_the_standards_stationary_signals():
    bounds = published("iso532_1/specific_loudness_signals_2_to_5.csv")
    for row in published("iso532_1/expected_stationary.csv")[1:]:
        found = loudness(*published_signal("iso532_1", row)).steady
        assert found.sone == pytest.approx(float(row["N_sone"]), rel=0.005)
        own = [(b["min"], b["max"]) for b in bounds if b["signal"] == row["signal"]]
        low, high = np.array(own, float).T
        assert np.all((low <= found.specific) & (found.specific <= high))


def test_the_standards_time_varying_signals():
    for row in published("iso532_1/expected_time_varying.csv"):
        found = loudness(*published_signal("iso532_1", row), row["field"])
        table = shared(f"reference/psychoacoustics/iso532_1/{row['trace']}")
        times_s, sone = np.loadtxt(table, delimiter=",", skiprows=1, usecols=(0, 1)).T
        assert found.trace.times_s() == pytest.approx(times_s)
        assert found.trace.values == pytest.approx(sone, abs=0.02)
        assert found.highest == pytest.approx(float(row["Nmax_published"]), rel=0.001)
        assert found.exceeded[5] == pytest.approx(float(row["N5_of_trace_numpy_p95"]), rel=0.005)


def test_sharpness_of_the_din_45692_signals():
    for row in published("din45692/expected.csv"):
        found = loudness(*published_signal("din45692", row)).steady.sharpness_acum
        assert found == pytest.approx(float(row["S_acum"]), rel=0.05, abs=0.05), row["file"]


def test_silence_has_no_loudness_and_no_sharpness():
    found = loudness([np.zeros(RATE // 4)], RATE)
    assert found.highest == pytest.approx(0, abs=1e-9)
    assert (found.steady.sone, found.steady.sharpness_acum) == (0, None)


def test_levels_past_the_method_are_flagged():
    assert loudness([tone(100, 125, 0.5)], RATE).beyond_range
    assert not loudness([tone(100, 115, 0.5)], RATE).beyond_range


@pytest.mark.parametrize("rate_hz", [44100, 48000])
def test_block_size_changes_nothing(rate_hz):
    samples = noise(70, 1.3, rate_hz)
    whole, cut = (loudness(blocks, rate_hz) for blocks in ([samples], rechunk([samples], 777)))
    assert np.array_equal(whole.trace.values, cut.trace.values)


def test_memory_does_not_grow_with_length():
    second = noise(70)
    loudness([second], RATE)
    tracemalloc.start()
    found = loudness((second for _ in range(135)), RATE)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12e6  # the samples alone take 52 MB
    assert len(found.trace.values) <= MAX_POINTS
