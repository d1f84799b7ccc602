"""Positions on the road test and in seeded scenes, against SRP-PHAT, and the cost of an hour.

Events are those that a scan finds, pooled by their true source. The method was chosen on seeds
below 200.
"""

import csv
import tempfile
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyroomacoustics as pra
import soundfile

from tests.benchmarks.timing import DATA, Result
from tests.cabins import (
    CABIN_M,
    CORNER_M,
    KINDS,
    MOUNTS,
    RATE,
    SOUND_M_S,
    VERDICTS,
    Drive,
    error_m,
    scene,
    tiny,
)
from workbench.core.clip import Clip
from workbench.dsp.location.pairs import background_power, correlations, pairs_of
from workbench.dsp.location.paths import path_spectra
from workbench.dsp.location.search import Frame, direct_weights, rivals, steered, tolerant
from workbench.dsp.location.sensing import onset_spectra
from workbench.dsp.stft import stft
from workbench.engine.faults.hearing import hear_events
from workbench.engine.faults.where import locate, place_distances, positions_of
from workbench.engine.scan.job import find_events
from workbench.project.setup_file import load_setup

SEEDS, RIVAL_SEEDS = range(200, 220), range(200, 204)


def cpu_timed(work, *arguments):
    start = time.process_time()
    return work(*arguments), time.process_time() - start


def by_source(drive, events, values):
    sources = drive.sources_of(events)
    found = {
        name: [v for v, s in zip(values, sources, strict=True) if s == name] for name in VERDICTS
    }
    return {name: own for name, own in found.items() if own}


def located(drive):
    events = find_events(drive.clip).events
    heard, positions_m = hear_events(drive.clip, events), positions_of(drive.clip)
    return {name: locate(own, positions_m) for name, own in by_source(drive, events, heard).items()}


def road_test():
    folder = DATA / "roadtest"
    rows = list(csv.DictReader((folder / "truth.csv").read_text().splitlines()))
    places_m = {row["source"]: (float(row["x_m"]), float(row["y_m"]), 0) for row in rows}
    for name in ("before", "after"):
        clip = Clip(folder / f"{name}.flac", setup=load_setup(folder / "setup.toml"))
        own = [row for row in rows if row["drive"] == name]
        sounds = [(row["source"], float(row["start_s"]), float(row["end_s"])) for row in own]
        for source, found in located(Drive(clip, sounds)).items():
            off_m = error_m(found.position_m, places_m[source], [*positions_of(clip).values()])
            target = "30" if source in "AB" else "15"
            yield Result(f"Road test, {name}: {source} is off by", 100 * off_m, "cm", target)


def scenes(kind):
    rows = []
    for seed in SEEDS:
        car = scene(kind, seed)
        found = located(car.before)
        for name in VERDICTS:
            place = found.get(name) or locate([], {})
            off_m, is_covered = (
                car.error_m(name, place.position_m),
                place.covers(car.places_m[name]),
            )
            is_right, count = off_m <= car.allowed_m(name), len(car.microphones_m)
            rows.append((is_right, off_m, is_covered, place.doubt_m or np.inf, count))
    right, off_m, covered, doubt_m, counts = np.transpose(rows)
    whole = right.reshape(len(SEEDS), -1).all(axis=1)
    yield Result(f"{kind}: scenes with all five right", 100 * whole.mean(), "%", "90")
    yield Result(f"{kind}: faults right", 100 * right.mean(), "%")
    for count in np.unique(counts):
        own = right[counts == count]
        yield Result(f"{kind}: of {len(own)} with {count:g} microphones", 100 * own.mean(), "%")
    yield Result(f"{kind}: median error", 100 * np.median(off_m), "cm")
    yield Result(f"{kind}: the region of doubt holds the truth", 100 * covered.mean(), "%", "95")
    yield Result(f"{kind}: median doubt", 100 * np.median(doubt_m), "cm")


def ours(events, microphones_m, grid_m):
    def pool(crosses):
        return sum(each / np.linalg.norm(each) for each in crosses)

    pairs = pairs_of(len(microphones_m))
    curves = correlations(pool(onset_spectra([e], quiet, RATE, (100, 7200)) for e, quiet in events))
    fits = steered(tolerant(curves), pairs, microphones_m, grid_m)
    if Frame.of(microphones_m).rank < 3 or len(found := rivals(grid_m, fits)) < 2:
        return grid_m[fits.argmax()]
    paths = pool(path_spectra([e], background_power(quiet, RATE), RATE) for e, quiet in events)
    direct = direct_weights(curves, paths, pairs, microphones_m, grid_m[found])
    return grid_m[found[np.argmax(fits[found] * direct)]]


def srp_phat(microphones_m, grid_m):
    """pyroomacoustics' search, on points in place of directions."""
    search, (x, y, z) = pra.doa.SRP(microphones_m.T, RATE, 256, dim=3, n_grid=8), grid_m.T
    grid = search.grid = SimpleNamespace(x=x, y=y, z=z, n_points=len(x), azimuth=x, colatitude=x)
    grid.set_values = lambda values: setattr(grid, "values", values)
    grid.find_peaks = lambda k: [grid.values.argmax()]
    # Its near-field vectors take a longer path for an earlier arrival, so the speed is negated.
    search.mode_vec = pra.doa.ModeVector(microphones_m.T, RATE, 256, -SOUND_M_S, grid, "near")

    def best(events):
        spectra = np.concatenate([stft(piece, 256, 128) for piece, _ in events], axis=1)
        search.locate_sources(spectra.transpose(0, 2, 1), freq_range=[200, 7200])
        return grid_m[search.src_idx[0]]

    return best


def against_srp_phat(kind):
    """Both get the same samples of all a fault's events, in memory, and the same grid."""
    cabin = CORNER_M - 0.05, CORNER_M + 1.1 * CABIN_M, 0.06
    low, high, step_m = ((0, -1.6, 0), (1.6, 2.5, 0.01), 0.02) if kind == "office" else cabin
    lines = [np.arange(*ends, step_m) for ends in zip(low, high, strict=True)]
    grid_m, rows = np.stack(np.meshgrid(*lines), -1).reshape(-1, 3), []
    for car in (scene(kind, seed) for seed in RIVAL_SEEDS):
        drive, count = car.before, len(car.microphones_m)
        microphones_m = np.array([*positions_of(drive.clip).values()])[:count]
        samples = np.diff(soundfile.read(drive.clip.path, dtype="float32")[0].T[:count])
        events, rival = find_events(drive.clip).events, srp_phat(microphones_m, grid_m)
        spans_s = [(e.start_s - 0.04, min(e.end_s + 0.04, e.start_s + 1)) for e in events]
        pieces = [
            (samples[:, first:stop], samples[:, max(first - RATE // 5, 0) : first])
            for first, stop in (RATE * np.array(spans_s)).astype(int)
        ]
        for name, own in by_source(drive, events, pieces).items():
            both = cpu_timed(ours, own, microphones_m, grid_m), cpu_timed(rival, own)
            rows.append([(car.error_m(name, at) <= car.allowed_m(name), s) for at, s in both])
    (right, seconds), (its_right, its_seconds) = np.mean(rows, axis=0)
    title, rival = f"{kind}, {len(rows)} faults on {len(grid_m):,} points", "SRP-PHAT"
    yield Result(f"{title}: CPU time for one", seconds, "s", "10x", rival, its_seconds)
    yield Result(f"{title}: right", 100 * right, "%", "more", rival, 100 * its_right)


def an_hour():
    """Only the events are read, so a short drive's are heard again and again."""
    with tempfile.TemporaryDirectory() as folder:
        drive = tiny(Path(folder) / "8.wav", "ABC" * 3, 0, np.array(MOUNTS) * (2, 1.5, 1), 48_000)
        found = find_events(drive.clip).events
        # One event in four lasts half a second, and all reach the top of the band.
        events = [replace(found[at % len(found)], high_hz=19_000) for at in range(1000)]
        events[::4] = [replace(each, end_s=each.start_s + 0.5) for each in events[::4]]
        heard, seconds = cpu_timed(hear_events, drive.clip, events)
        title = "1,000 events on 9 sensors at 48 kHz"
        yield Result(f"{title}: CPU time to measure them", seconds)
        kept = sum(each.onsets.nbytes + each.phases.nbytes + each.paths.nbytes for each in heard)
        yield Result(f"{title}: what is kept", kept / 1e6, "MB")
        yield Result(f"{title}: CPU time to compare all", cpu_timed(place_distances, heard)[1])
        positions_m = positions_of(drive.clip)
        yield Result(f"{title}: to locate 100", cpu_timed(locate, heard[:100], positions_m)[1])
        tracemalloc.start()
        place_distances(heard)
        yield Result(
            f"{title}: peak memory to compare", tracemalloc.get_traced_memory()[1] / 1e6, "MB"
        )
        tracemalloc.stop()


def run():
    yield from an_hour()
    if DATA.exists():
        yield from road_test()
        for kind in KINDS:
            yield from scenes(kind)
            yield from against_srp_phat(kind)
