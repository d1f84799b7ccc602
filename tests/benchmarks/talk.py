"""Real talk and real faults, each in 7 s of cabin noise, half of them through a measured room."""

import csv

import numpy as np
from scipy.signal import fftconvolve

from tests.benchmarks.mixes import a_power
from tests.benchmarks.scenes import RATE, read
from tests.benchmarks.timing import DATA

SNRS_DB = (6, 12, 18)
FROM_S, LONGEST_S, SCENE_S = 2, 3, 7
TALK = ("read speech", "voiced syllables", "whispered syllables")
UNSEEN = ("clock_tick", "hand_saw", "mouse_click")


def rows(folder):
    with (DATA / folder / "manifest.csv").open() as file:
        return [{**row, "path": DATA / folder / row["file"]} for row in csv.DictReader(file)]


def sounds(held_out):
    """Each sound's kind and file. The thresholds were chosen on those that are not held out."""
    direct = [row for row in rows("speakers") if row["condition"] == "direct"]
    speakers = sorted({row["label"] for row in direct})[held_out::2]
    yield from (("read speech", row["path"]) for row in direct if row["label"] in speakers)
    for row in rows("whisper"):
        if row["condition"] == "snr10" and (row["fold"] == "2") == held_out:
            kind = {"voiced": TALK[1], "whisper": TALK[2]}.get(row["label"])
            yield from [(kind, row["path"])] if kind else []
    for row in rows("knocks"):
        if (row["label"] in UNSEEN or row["fold"] == "5") == held_out:
            yield row["label"], row["path"]
    yield from (
        ("cars", row["path"]) for row in rows("cars")[::2] if (row["fold"] != "1") == held_out
    )
    for path in sorted((DATA / "other-sounds").glob("*.flac"))[held_out::2]:
        human = path.stem.endswith(("-24", "-26"))
        yield "coughs and laughs" if human else "other sounds", path


def scenes(held_out, rounds=1):
    """Each scene's kind, level and samples. The level is that of the loudest 20 ms, A-weighted."""
    rng = np.random.default_rng(int(held_out))
    cabin = np.array_split(read(DATA / "drive/background.flac"), 2)[held_out]
    cabin = cabin / np.sqrt(a_power(cabin, RATE).mean())
    rooms = sorted((DATA / "responses").glob("*.wav"))
    for index, (kind, path) in enumerate(list(sounds(held_out)) * rounds):
        sound = read(path)
        start = max(0, min(np.abs(sound).argmax() - RATE, len(sound) - LONGEST_S * RATE))
        sound = sound[start:][: LONGEST_S * RATE]
        if index % 2:
            sound = fftconvolve(sound, read(rng.choice(rooms))[:, rng.integers(32)])[: len(sound)]
        loudest = np.convolve(a_power(sound, RATE), np.full(RATE // 50, 50 / RATE)).max()
        snr_db = rng.choice(SNRS_DB)
        mix = cabin[rng.integers(len(cabin) - SCENE_S * RATE) :][: SCENE_S * RATE].copy()
        mix[FROM_S * RATE :][: len(sound)] += sound * 10 ** (snr_db / 20) / np.sqrt(loudest)
        yield kind, snr_db, (0.002 * mix).astype(np.float32)
