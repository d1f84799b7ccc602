"""Sounds that last, and talk, on scenes that were not used to choose the thresholds."""

from collections import defaultdict

import numpy as np

from tests.benchmarks import long_sounds, talk
from tests.benchmarks.scenes import RATE
from tests.benchmarks.timing import DATA, Result
from workbench import from_array, scan

CHANGES = [each.__name__ for each in long_sounds.CHANGES]


def shares(tallies):
    for name, values in tallies.items():
        yield Result(name, int(sum(values)), f"of {len(values)}")


def lasting():
    tallies = defaultdict(list)
    for kind, samples, span_s, knocks_s in long_sounds.drives(seed=1, count=6):
        events = scan(from_array(samples, RATE)).noises
        long = np.reshape([(each.start_s, each.end_s) for each in events if each.is_long], (-1, 2))
        if kind in CHANGES:
            tallies[f"{kind}: listed as a long sound"].append(len(long) > 0)
            continue
        tallies[f"{kind}: listed"].append(
            ((long[:, 0] < span_s[1]) & (long[:, 1] > span_s[0])).any()
        )
        tallies[f"{kind}: both ends within 1 s"].append((abs(long - span_s) <= 1).all(axis=1).any())
        starts_s = np.array([each.start_s for each in events if not each.is_long])
        tallies["knocks within them"] += [
            (abs(starts_s - at - 0.25) < 0.5).any() for at in knocks_s
        ]
    yield from shares(tallies)


def speech():
    tallies = defaultdict(list)
    for kind, snr_db, samples in talk.scenes(held_out=True):
        events = scan(from_array(samples, RATE)).events
        end_s = talk.FROM_S + talk.LONGEST_S
        if own := [each for each in events if each.end_s > talk.FROM_S and each.start_s < end_s]:
            marked = any(each.kind == "speech" for each in own)
            tallies[f"{kind}: marked as speech"].append(marked)
            if kind in talk.TALK:
                tallies[f"talk at {snr_db} dB: marked as speech"].append(marked)
                tallies["talk: with a part listed as a noise"].append(
                    any(each.kind == "noise" for each in own)
                )
    yield from shares(tallies)


def run():
    if DATA.exists():
        yield from lasting()
        yield from speech()
