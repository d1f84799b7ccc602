"""Events found and false events, on mixes that hold no event of the drive files."""

import itertools
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from tests.benchmarks.mixes import events, hidden, noises, tally
from tests.benchmarks.timing import DATA, Result
from tests.parts import save
from workbench.api.scan import scan

ROUNDS = 6
SNRS_DB = (0, -6)


def run():
    if not DATA.exists():
        return
    sounds, queues, tallies = events(), {}, defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(ROUNDS):
            rng = np.random.default_rng([seed, 1])
            for name, noise, rate in noises(seed):
                queue = queues.setdefault(name, itertools.cycle(rng.permutation(sounds)))
                track, starts_s = hidden(noise, rate, queue, rng)
                for snr_db in SNRS_DB:
                    mix = (noise + track * 10 ** (snr_db / 20)) * 0.02 / noise.std()
                    found = scan(save(Path(folder) / f"{seed}{snr_db}.wav", mix, rate, "FLOAT"))
                    spans_s = [(event.start_s, event.end_s) for event in found.events]
                    tallies[name, snr_db].append((*tally(spans_s, starts_s), len(mix) / rate / 60))
    for (name, snr_db), rows in tallies.items():
        found, false, minutes = zip(*rows, strict=True)
        yield Result(f"{name}, {snr_db} dB: found", 100 * np.concatenate(found).mean(), "%")
        yield Result(f"{name}, {snr_db} dB: others", sum(false) / sum(minutes), "a minute")
