import numpy as np
import pytest
import soundfile

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.engine.clips.sound import load_sound
from workbench.engine.clips.survey import survey

TONE = np.sin(2 * np.pi * 440 * np.arange(8000) / 8000)


@pytest.fixture
def write(tmp_path):
    def write(*channels, subtype="PCM_16", **fields):
        soundfile.write(tmp_path / "take.wav", np.column_stack(channels), 8000, subtype)
        return Clip(tmp_path / "take.wav", **fields)

    return write


def test_the_loudest_channel_is_used_and_never_a_sum(write):
    offset = np.full(8000, 0.9)
    sound = load_sound(write(offset, 0.49 * TONE, -0.5 * TONE))
    assert sound.channel.name == "Channel 3"
    np.testing.assert_allclose(sound.samples, -0.5 * TONE, atol=1e-4)
    assert load_sound(write(offset, TONE / 2, channel="1")).channel.name == "Channel 1"


def test_a_span_is_resampled_in_place(write):
    sound = load_sound(write(TONE / 2, start_s=0.25, end_s=0.75), 16000)
    expected = np.sin(2 * np.pi * 440 * (0.25 + np.arange(8000) / 16000)) / 2
    np.testing.assert_allclose(sound.samples[500:-500], expected[500:-500], atol=1e-3)
    with pytest.raises(InputError, match="no sound in the span"):
        load_sound(write(TONE / 2, start_s=3))


def test_levels_are_in_the_calibrated_unit(write):
    [channel] = survey(write(TONE / 2, pa_per_fs=20)).channels
    assert (channel.unit, channel.rms) == ("Pa", pytest.approx(10 / 2**0.5, rel=1e-3))


@pytest.mark.parametrize(
    ("samples", "problems"),
    [
        (TONE, ()),
        (TONE / 100_000, ()),
        (np.round(TONE) / 32768, ("silent",)),
        (np.clip(1.5 * TONE, -1, 1), ("clipped",)),
        (0 * TONE, ("silent",)),
        (np.append(TONE, np.inf), ("not finite",)),
    ],
)
def test_problems_are_flagged(write, samples, problems):
    assert survey(write(samples, subtype="FLOAT")).problems == problems
