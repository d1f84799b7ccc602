import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.rattles import fault, rumble
from workbench.dsp.descriptor import envelopes
from workbench.dsp.descriptor.describe import VERSION, Spectra, describe, level_db, likeness
from workbench.dsp.descriptor.erasing import Eraser, balanced_choices
from workbench.dsp.descriptor.pieces import MAX_PIECES, PIECE_S, loudest_pieces
from workbench.dsp.descriptor.texture import TEXTURE_VALUES, texture
from workbench.dsp.descriptor.variations import variations

RATE = 16000


def test_stored_models_still_mean_the_same():
    """If this fails, raise VERSION: models in users' hands hold the old numbers."""
    time_s = np.arange(RATE) / RATE
    sound = np.sin(2e4 * time_s**2) * np.exp(-30 * (time_s % 0.2)) + 0.05 * np.sin(900 * time_s)
    character, spectrum = describe(Spectra.of(sound[None].astype(np.float32), RATE))
    sums = [part.sum() for part in np.array_split(character[0], 6)]
    assert (VERSION, character.shape, spectrum.shape) == (1, (1, 426), (1, 128))
    assert [*sums, spectrum.std()] == pytest.approx(
        [1.5, 50.78, 54.32, -33.78, -162.86, 1.99, 2.21], abs=0.05
    )


@given(st.floats(-100, 60))
def test_gain_changes_only_the_level(gain_db):
    sound = fault("rattle", 0)[None]
    louder = sound * np.float32(10 ** (gain_db / 20))
    for before, after in zip(
        describe(Spectra.of(sound, RATE)), describe(Spectra.of(louder, RATE)), strict=True
    ):
        assert after == pytest.approx(before, abs=2e-3)
    before, after = (texture(Spectra.of(each, RATE)) for each in (sound, louder))
    assert after == pytest.approx(before, abs=5e-3)
    assert level_db(louder, RATE) - level_db(sound, RATE) == pytest.approx(gain_db, abs=1e-3)


def test_level_of_a_tone_is_its_rms_however_much_silence_follows():
    tone = np.sin(2 * np.pi * 1000 * np.arange(8192) / RATE)
    assert level_db(np.r_[tone, np.zeros(50000)][None], RATE) == pytest.approx(-3.01, abs=0.01)


@given(
    st.sampled_from([100, 1000, 8000, 22050, 44100, 51200.13, 96000]),
    st.integers(2, 3000),
    st.sampled_from(["noise", "click", "step", "alternating"]),
)
def test_any_sound_at_any_rate_gives_finite_values(rate_hz, length, kind):
    index = np.arange(length)
    sound = {
        "noise": np.random.default_rng(0).standard_normal(length),
        "click": index == length // 2,
        "step": index >= length // 2,
        "alternating": index % 2,
    }[kind].astype(np.float32)
    for batch in (sound[None], variations(sound, rate_hz)[1]):
        character, spectrum = describe(Spectra.of(batch, rate_hz))
        assert character.shape == (len(batch), 426)
        assert np.isfinite(character).all() and np.isfinite(spectrum).all()
        values = texture(Spectra.of(batch, rate_hz))
        assert values.shape == (len(batch), TEXTURE_VALUES) and np.isfinite(values).all()


def test_a_batch_gives_what_its_members_give_alone():
    sounds = np.stack([fault(kind, 0) for kind in ("knock", "hum", "squeak")])
    alone = np.concatenate([describe(Spectra.of(sound[None], RATE))[0] for sound in sounds])
    assert describe(Spectra.of(sounds, RATE))[0] == pytest.approx(alone, abs=2e-3)


def test_rhythm_peaks_at_the_rate_of_modulation():
    power = 1 + 0.9 * np.sin(2 * np.pi * 24 * 0.002 * np.arange(2000))
    values = envelopes.rhythm(envelopes.envelopes(np.tile(power, (1, 16, 1))), 0.002)
    edges_hz = envelopes.MODULATION_EDGES_HZ
    band = values[0, : len(edges_hz)].argmax()
    assert edges_hz[band] <= 24 < edges_hz[band + 1]


def test_the_texture_shows_a_steady_line_and_an_even_beat():
    time_s, noise = np.arange(2 * RATE) / RATE, np.random.default_rng(0).standard_normal(2 * RATE)
    line, beat = 0.3 * np.sin(2 * np.pi * 3000 * time_s), 1 + 0.5 * np.sin(2 * np.pi * 24 * time_s)
    plain, lined, beating = texture(Spectra.of(np.stack([noise, noise + line, noise * beat]), RATE))
    # The highest line in each of 16 regions. Its power is 0.045, and the noise has 1 in 8 kHz.
    heights = (lined - plain)[-64:-48]
    assert heights.argmax() == 12 and 2 < heights.max() < np.log(0.045 * 8000 / 11.7)
    # The strongest line's share of the octave from 16 to 32 Hz, in each register.
    shares = [np.exp(each[311:335].reshape(4, 6)[:, 2]) for each in (plain, beating)]
    assert shares[0].max() < 0.2 and shares[1].min() > 0.5


def test_takes_of_one_kind_are_most_alike():
    sounds = np.stack([fault(kind, s) for kind in ("knock", "rattle", "squeak") for s in (0, 1)])
    characters = describe(Spectra.of(sounds, RATE))[0]
    alike = likeness(characters, characters)
    assert np.diag(alike) == pytest.approx(1, abs=1e-4)
    assert (alike - np.eye(6)).argmax(1).tolist() == [1, 0, 3, 2, 5, 4]


@given(st.integers(0, 25_000), st.integers(0, 25_000), st.integers(500, 9000))
def test_silence_and_block_size_leave_the_same_piece(before, after, block):
    sound = np.cos(np.arange(3000, dtype=np.float32))
    padded = np.pad(sound, (before, after))
    [piece] = loudest_pieces(np.split(padded, range(block, len(padded), block)), 1000)
    assert piece.start == before
    assert np.array_equal(piece.samples, sound)


def test_a_long_recording_gives_a_few_pieces_that_hold_its_loudest_moment():
    noise = rumble(600, 1000)
    noise[333_333] = 20
    pieces = loudest_pieces(np.array_split(noise, 77), 1000)
    assert len(pieces) == MAX_PIECES
    assert all(len(piece.samples) <= PIECE_S * 1000 for piece in pieces)
    assert any(piece.start <= 333_333 < piece.stop for piece in pieces)
    assert loudest_pieces([np.full(5000, 0.25, np.float32)], 1000) == []


def test_erasing_takes_out_a_beep_and_leaves_the_background():
    noise = 0.01 * np.random.default_rng(0).standard_normal(RATE).astype(np.float32)
    sound = noise.copy()
    sound[8200:9800] += np.sin(2 * np.pi * 3000 * np.arange(1600) / RATE) * np.hanning(1600)
    eraser = Eraser(sound, RATE)
    for parts, holder in ((eraser.by_time(8), 4), (eraser.by_band(np.arange(5) * 2000), 1)):
        assert parts.std(1).argmax() == holder
        assert (sound - parts[holder])[8200:9800].std() == pytest.approx(0.01, rel=0.3)
        assert np.delete(parts, holder, 0).std() < 0.003


@pytest.mark.parametrize("count", [2, 5, 16, 32])
def test_choices_keep_effects_apart_from_each_other_and_from_pairs(count):
    signs = np.where(balanced_choices(count), 1, -1)
    assert np.array_equal(signs.T @ signs, len(signs) * np.eye(count))
    assert not np.einsum("ti,tj,tk->ijk", signs, signs, signs).any()
