"""Faults: the road test, seeded scenes, one microphone, two drives of one car, and an hour.

The scenes are synthetic mixes. Settings were chosen on the road test and on seeds under 100.
"""

import csv
import importlib.util
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

import workbench as wb
from tests import cabins
from tests.benchmarks.timing import DATA, QUIET, Result, watched_command
from workbench.engine.faults import verdicts
from workbench.engine.faults.job import faults_among
from workbench.engine.faults.result import RPM

SEEDS = range(200, 210)
ROAD = DATA / "roadtest"


class RoadTest:
    """The shared road test, in the form of a seeded scene."""

    buzz_rpm = (2700, 3300)

    def __init__(self):
        with (ROAD / "truth.csv").open() as file:
            rows = list(csv.DictReader(file))
        self.places_m = {r["source"]: (float(r["x_m"]), float(r["y_m"]), 0) for r in rows}
        self.before, self.after = (
            cabins.Drive(
                wb.gather(ROAD / f"{name}.flac", setup=ROAD / "setup.toml")[0],
                [
                    (row["source"], float(row["start_s"]), float(row["end_s"]))
                    for row in rows
                    if row["drive"] == name
                ],
            )
            for name in ("before", "after")
        )

    def allowed_m(self, source):
        return 0.3 if source in "AB" else 0.15

    def error_m(self, source, position_m):
        return cabins.error_m(position_m, self.places_m[source], [(0, 0, 0), (0, 1, 0)])


def f_score(fault, drive, sources):
    """Precision is of the fault's events, and recall of the true sounds, found or not."""
    spans = [(start_s, end_s) for name, start_s, end_s in drive.sounds if name in sources]
    is_own = np.array([source in sources for source in drive.sources_of(fault.events)], bool)
    own = [event for event, it in zip(fault.events, is_own, strict=True) if it]
    recall = np.mean(
        [any(a - 0.1 < e.end_s and e.start_s < b + 0.1 for e in own) for a, b in spans]
    )
    return 2 * is_own.mean() * recall / (is_own.mean() + recall) if recall else 0.0


def matched(faults, drive, sources=tuple(cabins.VERDICTS)):
    """For each source, or tuple of sources that count as one, its best fault and their F-score."""

    def best(source):
        names = source if isinstance(source, tuple) else (source,)
        scored = [(f_score(each, drive, names), each) for each in faults]
        return max(scored, key=lambda pair: pair[0], default=(0.0, None))

    return {source: best(source) for source in sources}


def judged(scene, found, compared):
    """The figures by which a fault list and a comparison are judged."""
    best = matched(found.faults, scene.before)
    buzz = best["buzz"][1]
    said = {each.before: each.verdict for each in compared.verdicts}
    by_source = matched([*said], scene.before)
    return {
        "f": min(score for score, _ in best.values()),
        "others": len(found.faults) - len({fault for score, fault in best.values() if score}),
        "error": max(
            scene.error_m(source, fault and fault.position_m) / scene.allowed_m(source)
            for source, (_, fault) in best.items()
        ),
        "rpm": np.abs(np.subtract((buzz and buzz.range_of(RPM)) or np.inf, scene.buzz_rpm)).max(),
        "right": sum(
            score > 0.5 and said[fault] == cabins.VERDICTS[source]
            for source, (score, fault) in by_source.items()
        ),
        "alarms": sum(each in ("new", "worse") for each in said.values()),
    }


def met(figures):
    return {
        "faults": figures["f"] >= 0.85 and figures["others"] <= 1,
        "positions": figures["error"] <= 1,
        "range": figures["rpm"] <= 100,
        "verdicts": figures["right"] == 5 and not figures["alarms"],
    }


def measured(scene):
    found = wb.faults(scene.before.clip, progress=QUIET)
    return judged(scene, found, wb.compare(scene.before.clip, scene.after.clip, progress=QUIET))


def one_microphone(scene, channel):
    """The mean F-score with no set-up, where the like knocks may be one, and the list's size."""
    clip = replace(scene.before.clip, setup=None, channel=str(channel))
    faults = wb.faults(clip, progress=QUIET).faults
    best = matched(faults, scene.before, ("A", "B", ("A", "B"), "C", "D", "buzz"))
    a, b, both, *rest = (score for score, _ in best.values())
    return np.mean([max(both, (a + b) / 2), *rest]), len(faults)


def road_test():
    scene = RoadTest()
    figures = measured(scene)
    yield Result("Road test: least F-score of five faults", figures["f"], "", "0.85")
    yield Result("Other faults", figures["others"], "", "1")
    yield Result("Worst position, as a share of what is allowed", figures["error"], "", "1")
    yield Result("The buzz's range, worse end", figures["rpm"], "rpm", "100")
    yield Result("Right verdicts", figures["right"], "", "5")
    yield Result("New or worse", figures["alarms"], "", "0")
    scores, counts = zip(*(one_microphone(scene, channel) for channel in range(1, 5)), strict=True)
    yield Result("One microphone, no set-up: mean F-score", np.mean(scores), "")
    yield Result("Most faults listed", max(counts), "")


def scenes(kind, seeds=SEEDS):
    made = [cabins.scene(kind, seed) for seed in seeds]
    passed = [met(measured(each)) for each in made]
    yield Result(
        f"{kind}, {len(made)} scenes: all is met",
        sum(all(p.values()) for p in passed),
        "",
        "9 in 10",
    )
    but = sum(each["faults"] and each["range"] and each["verdicts"] for each in passed)
    yield Result("All but the positions", but, "")
    for name in passed[0]:
        yield Result(f"Right {name}", sum(each[name] for each in passed), "")
    scores, counts = zip(*(one_microphone(each, 2) for each in made), strict=True)
    yield Result("One microphone, no set-up: mean F-score", np.mean(scores), "")
    yield Result("Mean number of faults listed", np.mean(counts), "")
    twice = [wb.compare(each.before.clip, each.again.clip, progress=QUIET) for each in made]
    said = [{each.verdict for each in found.verdicts} for found in twice]
    calm = sum(not each & {"gone", "new", "worse"} for each in said)
    yield Result("Two drives of one car: nothing gone, new or worse", calm, "", "19 in 20")
    yield Result("And nothing better", sum(each <= {"same", "untested"} for each in said), "")
    said = [thinned(found, seed) for found in twice for seed in range(3)]
    calm = sum(not each & {"gone", "new", "worse"} for each in said)
    yield Result(f"Nothing gone, new or worse in {len(said)} with half of the events", calm, "")


def thinned(compared, seed):
    """The verdicts after half of the events are dropped at random, as if they came by chance."""
    both, random = compared.both, np.random.default_rng(seed)
    events = [e for fault in both.groups for e in fault.occurrences]
    kept = [each for each in events if each.event.is_long or random.random() < 0.5]
    return {
        each.verdict for each in verdicts.compared(faults_among(both.drives, kept, 1), 1).verdicts
    }


def write_hour(folder):
    """Seven microphones and an accelerometer at 48 kHz, with an event each 1.2 s, and a log."""
    microphones_m = np.array(cabins.MOUNTS[:7]) * (2, 1.5, 1)
    path, minutes = folder / "hour.wav", []
    for seed in range(3):
        sources = ("ABC" * 17)[:49]
        drive = cabins.tiny(folder / "minute.wav", sources, seed, microphones_m, 48000)
        minutes.append(soundfile.read(drive.clip.path, dtype="float32")[0])
    with soundfile.SoundFile(path, "w", 48000, 8, "PCM_16") as file:
        while file.frames < 3600 * 48000:
            file.write(minutes[file.frames // len(minutes[0]) % 3][: 3600 * 48000 - file.frames])
    times_s = np.arange(0, 3600.1, 0.1)
    log = np.column_stack(
        [times_s, 70 + 30 * np.sin(times_s / 50), 2500 + 900 * np.sin(times_s / 9)]
    )
    header = "time_s,speed_kmh,rpm"
    np.savetxt(folder / "hour.log.csv", log, "%.2f", ",", header=header, comments="")
    wb.save_setup(drive.clip.setup, folder / "setup.toml")
    return path


def hour():
    with tempfile.TemporaryDirectory() as name:
        path = write_hour(Path(name))
        rows, seconds, cpu_s, peak_mb = watched_command(
            "faults", path, "--setup", path.parent / "setup.toml"
        )
    yield Result("An hour of 8 channels at 48 kHz", 3600 / seconds, "x real time", "100")
    yield Result("The same, by CPU time", 3600 / cpu_s, "x real time")
    yield Result("Its peak memory", peak_mb, "MB", "1,000")
    yield Result("Its events", sum(row["count"] for row in rows), "")
    yield Result("Its faults", sum(row["kind"] == "fault" for row in rows), "", "3")


def run():
    if DATA.exists():
        yield from road_test()
        yield from scenes("office")
        if importlib.util.find_spec("pyroomacoustics"):
            yield from scenes("cabin")
    yield from hour()
