import numpy as np
import pytest

from tests.synthetic import band_noise
from workbench.engine.features.frames import Audio, frame_features
from workbench.engine.features.mfcc import Mfcc

SOUND = band_noise(1800, 0, seconds=1).astype(np.float32)
PAPER = Audio(highpass_hz=100)


def features(samples, audio=PAPER, differences=2, pieces=1):
    return frame_features(np.array_split(samples, pieces), 16000, audio, [Mfcc(differences)])


@pytest.mark.parametrize("rate_hz", [16000, 48000])
def test_mfcc_and_differences_agree_with_librosa(rate_hz):
    import librosa

    length, step, size = rate_hz // 40, rate_hz // 100, 512 if rate_hz == 16000 else 2048
    ours, _ = frame_features([SOUND], rate_hz, Audio(), [Mfcc(2, energy=False, high_hz=7000)])
    mel = librosa.feature.melspectrogram(
        y=np.pad(SOUND, (size - length) // 2),  # librosa centres the window in the FFT
        sr=rate_hz,
        n_fft=size,
        win_length=length,
        hop_length=step,
        window="hamming",
        center=False,
        n_mels=70,
        fmax=7000,
        htk=True,
        norm=None,
    )
    orders = [librosa.feature.mfcc(S=np.log(mel), n_mfcc=13)[1:]]
    for _ in range(2):
        orders.append(librosa.feature.delta(orders[-1], width=5, mode="nearest"))
    np.testing.assert_allclose(ours, np.vstack(orders).T, atol=2e-4)


def test_the_block_size_changes_nothing():
    np.testing.assert_allclose(features(SOUND, pieces=37)[0], features(SOUND)[0], atol=2e-4)


def test_gain_changes_only_the_energy():
    change = features(SOUND / 100, differences=0)[0] - features(SOUND, differences=0)[0]
    np.testing.assert_allclose(change[:, :12], 0, atol=1e-3)
    np.testing.assert_allclose(change[:, 12], np.log(1e-4), atol=1e-3)


def test_a_loud_passage_does_not_change_a_quiet_one():
    quiet = SOUND / 1000
    joined, _ = features(np.concatenate([quiet, SOUND * 5]), Audio(), differences=0)
    alone, _ = features(quiet, Audio(), differences=0)
    np.testing.assert_allclose(joined[: len(alone)], alone, atol=1e-4)


def test_digital_silence_gives_no_frames_however_long_it_is():
    short, times_s = features(np.pad(SOUND, 1600))
    np.testing.assert_allclose(features(np.pad(SOUND, 32000))[0], short, atol=5e-3)
    assert 0.085 < times_s[0] < times_s[-1] < 1.115
    assert len(features(np.full(8000, 0.25, np.float32))[0]) == 0
