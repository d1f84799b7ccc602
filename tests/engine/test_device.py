import numpy as np
import pytest
from scipy.signal import freqz, lfilter

from workbench.engine.recognition import device

RATE_HZ = 8000
OTHER_DEVICE = [2.0, -1.6, 0.4]


def listen(blocks, gain_db=()):
    listener = device.Listener(lambda blocks, _: blocks, RATE_HZ, gain_db)
    return np.hstack(list(listener(blocks, RATE_HZ))), listener.signature()


def signature(sound):
    return listen([sound])[1]


def takes(classes, seed, response=(1.0,)):
    """Signatures of six takes a class, each class being noise with its own resonance."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(classes, 6)
    sounds = [
        lfilter(response, [1, -1.9 * np.cos(0.3 + 0.5 * each), 0.9], rng.normal(0, 0.01, RATE_HZ))
        for each in labels
    ]
    return np.array([signature(sound) for sound in sounds]), labels


@pytest.fixture(scope="module")
def arrays():
    return device.profile(*takes(range(5), 0))


@pytest.mark.parametrize("classes", [range(5), [0, 1], [3]])
def test_the_response_is_found_whichever_classes_were_recorded(arrays, classes):
    response = freqz(OTHER_DEVICE, worN=device.band_centres_hz(RATE_HZ), fs=RATE_HZ)[1]
    found = device.find_response(arrays, takes(classes, 1, OTHER_DEVICE)[0])
    assert found.mixed_as_in_training == (len(classes) == 5)
    assert found.level_db == pytest.approx(20 * np.log10(np.abs(response)), abs=1.5)


def test_only_another_device_is_warned_of(arrays):
    assert "another device" in device.warning(arrays, takes(range(5), 1, OTHER_DEVICE)[0])
    assert device.warning(arrays, takes(range(5), 1)[0]) == ""
    assert device.warning(arrays, takes([2], 1, [10.0])[0]) == ""


def test_a_model_of_one_take_does_not_take_every_other_for_another_device():
    signatures, labels = takes([0, 4], 0)
    assert device.warning(device.profile(signatures[:1], labels[:1]), signatures[6:]) == ""


def test_the_equaliser_has_the_stored_gain_in_blocks_of_any_size():
    centres_hz = device.band_centres_hz(RATE_HZ)
    gain_db = tuple(10 * np.cos(centres_hz / 500))
    click = np.eye(1, 1000, dtype=np.float32)[0]
    whole = listen([click], gain_db)[0]
    gain = np.abs(freqz(whole, worN=centres_hz, fs=RATE_HZ)[1])
    assert 20 * np.log10(gain) == pytest.approx(gain_db, abs=0.3)
    assert listen([click[:7], click[7:]], gain_db)[0] == pytest.approx(whole, abs=1e-5)


def test_padding_hardly_moves_a_signature_and_silence_has_a_finite_one():
    sound = np.random.default_rng(0).normal(0, 0.1, 32 * 256)
    padded = signature(np.pad(sound, (0, 5 * RATE_HZ)))
    assert padded == pytest.approx(signature(sound), abs=0.01)
    assert np.isfinite(signature(np.zeros(1000))).all()
