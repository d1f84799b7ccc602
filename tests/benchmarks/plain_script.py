"""The squeak-and-rattle paper as a plain librosa and scikit-learn script. It sets no thresholds.

`train MANIFEST MODEL` learns from folds 1 to 4, and `identify MANIFEST MODEL` names fold 5.
"""

import csv
import pickle
import sys
from pathlib import Path

import librosa
import numpy as np
import scipy.signal
import soundfile
from sklearn.mixture import GaussianMixture


def mfcc(samples, rate_hz):
    length, step = rate_hz // 40, rate_hz // 100
    size = 1 << (length - 1).bit_length()
    values = librosa.feature.mfcc(
        y=samples,
        sr=rate_hz,
        n_mfcc=13,
        n_mels=70,
        n_fft=size,
        win_length=length,
        hop_length=step,
        window="hamming",
    )
    differences = [librosa.feature.delta(values, width=5, order=n, mode="nearest") for n in (1, 2)]
    return np.vstack([values, *differences]).T


def features(path):
    samples, rate_hz = soundfile.read(path, dtype="float32")
    sections = scipy.signal.butter(4, 100, "highpass", fs=rate_hz, output="sos")
    return mfcc(scipy.signal.sosfilt(sections, np.trim_zeros(samples)).astype("f4"), rate_hz)


def main(command, manifest, model):
    rows = list(csv.DictReader(manifest.read_text().splitlines()))
    rows = [row for row in rows if (row["fold"] == "5") == (command == "identify")]
    frames = [features(manifest.parent / row["file"]) for row in rows]
    if command == "train":
        mixtures = {}
        for label in sorted({row["label"] for row in rows}):
            own = [each for each, row in zip(frames, rows, strict=True) if row["label"] == label]
            mixture = GaussianMixture(36, covariance_type="diag", reg_covar=1e-3, random_state=0)
            mixtures[label] = mixture.fit(np.vstack(own))
        model.write_bytes(pickle.dumps(mixtures))
    else:
        mixtures = pickle.loads(model.read_bytes())
        for each in frames:
            print(max(mixtures, key=lambda label: mixtures[label].score(each)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
