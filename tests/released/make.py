"""Writes the present format's folder, from synthetic takes: `python -m tests.released.make`.

Run it only while that format is unreleased. A released folder is never made again.
"""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from unittest import mock

import msgspec
import numpy as np
from PIL import Image

import workbench
from tests.kept import keep
from tests.parts import RATE, knock, mixed, part, save
from tests.synthetic import write_classes
from workbench import ChannelSetup, Clip, Sensor, Setup
from workbench.api.copying import Wanted, copied
from workbench.drawing.editing.edits import HOUSE_STYLE
from workbench.engine.clips.intake import examine
from workbench.gui.pages.check.kept import write_batch
from workbench.gui.pages.faults.reviewing import DOCUMENT as REVIEW
from workbench.gui.pages.rig.kept import DOCUMENT as PROCEDURES
from workbench.project.library import Change, Library
from workbench.project.store import FORMAT_VERSION, Store, place_of
from workbench.project.stored_models import ModelIndex, write_models
from workbench.report.stored import INDEX, packed
from workbench.report.template import DOCUMENT as TEMPLATE

NAME = f"format-{FORMAT_VERSION}"
NOWHERE = Path(f"/synthetic-{NAME}")  # stands for the folder in which they were made
RECIPES = ("default", "good-only", "squeak-rattle-gmm", "vehicle-kld", "speaker-lpc", "whisper")
RIG = Setup(
    (
        ChannelSetup(1, "Near", "microphone", "Pa", 20.0, position_m=(0.0, 0.3, 0.9)),
        ChannelSetup(2, "Far", "microphone", "Pa", 2.0),
        ChannelSetup(3, "Shaft", "tacho", pulses_per_rev=2.0),
    )
)


def rig_take(folder, seed, is_faulty=False):
    """Two microphones and a tacho. A faulty part knocks near the quieter microphone."""
    far = mixed(part(seed + 100), {0.5: knock()} if is_faulty else {})
    pulses = 0.8 * (np.arange(RATE) % 400 < 40)
    clip = save(folder / "rig" / f"{seed}.wav", np.c_[part(seed), far, pulses])
    return replace(clip, file=clip.path.name, setup=RIG)


def rig_takes(folder):
    """The good parts that the two-sensor model learns from."""
    return [replace(rig_take(folder, seed), label="good") for seed in range(12)]


def rig_trials(folder):
    """A good part and a faulty one."""
    return [rig_take(folder, 50), rig_take(folder, 51, is_faulty=True)]


STYLE = {"font_pt": 9, "axes": {"Frequency": {"low": 100}}, "series": {"knock": {"name": "Door"}}}
PROCEDURE = workbench.Procedure("Trim", 3, (workbench.Criterion("n10_sone", 4, 2.5),), setup=RIG)


def _users_work(folder, drive):
    """A template with a picture and a plan, a style, a procedure, and a review of a drive."""
    Image.new("RGB", (8, 4), "red").save(folder / "logo.png")
    logo, signer = workbench.load_photo(folder / "logo.png"), workbench.Signer("Approved")
    plan = workbench.Plan(photo=logo, width_m=2.0)
    template = workbench.Template(vehicle="Van", logo=logo, sign_off=(signer,), plan=plan)
    review = workbench.Review().renamed(workbench.faults(drive).groups[0], "Glove box")
    return {
        TEMPLATE: msgspec.to_builtins(template),
        HOUSE_STYLE: STYLE,
        PROCEDURES: [{"procedure": msgspec.to_builtins(PROCEDURE)}],
        REVIEW: review.to_json(),
    }


def _moved(value, folder, to):
    """A model or a report's item, as if its recordings lay in another folder."""
    if is_dataclass(value):
        parts = {each.name: getattr(value, each.name) for each in fields(value)}
        return replace(value, **{name: _moved(old, folder, to) for name, old in parts.items()})
    if type(value) in (tuple, list):
        return type(value)(_moved(each, folder, to) for each in value)
    if isinstance(value, str | Path) and str(folder) in str(value):
        return type(value)(str(value).replace(str(folder), str(to)))
    return value


def _keep_results(store, folder, takes, drive):
    """One of each kind that the first takes allow, and what a copied command names."""

    def place(path, project):
        relative, whole = place_of(path, project)
        return [relative, whole.replace(str(folder), str(NOWHERE))]

    gaussian = "vehicle-euc"
    grid = workbench.Grid("audio.frame_ms", (20, 40), "audio.step_ms", (10,))
    results = {
        "Errors": workbench.evaluate(takes, gaussian),
        "KL": workbench.study_kl(takes),
        "Scorers": workbench.study_scorers(takes),
        "Quantity": workbench.study_quantity(takes, frames=(10, 20), draws=1),
        "Sweep": workbench.study_sweep(takes, grid, gaussian),
        "Systems": workbench.study_recipes(takes, [gaussian, "vehicle-kld"], repeats=2),
        "Faults": workbench.faults(drive),
    }
    with mock.patch("workbench.api.stored.place_of", place):
        for name, result in results.items():
            keep(store, name, result)
        store.put(copied(Wanted(results["Errors"].origin, False), "posix", store.path, {}).items)


def _write_project(folder, takes, models):
    region = Clip(takes[0].path, "0.wav", "Tür 异响", "rig", extra={"Part": "A7"})
    region = replace(region, start_s=0.1, end_s=0.4, low_hz=300.0, high_hz=900.0)
    region = replace(region, sensors=(Sensor("Channel 1", "Pa", 20.0),))
    read_anew = {"rate_hz": 8000.0, "time_column": "none", "encoding": "gbk", "unit": "g"}
    trials = rig_trials(folder)
    clips = [*takes, region, *trials, Clip(folder / "logged.csv", **read_anew)]
    spectra = workbench.spectra(takes)
    shown = (workbench.spectrum_figure(spectra), workbench.spectrum_table(spectra))
    entries, blobs = packed(_moved([*map(workbench.report_item, shown)], folder, NOWHERE))
    rows = dict(enumerate(clips))
    with Store(folder / "project.nwp", create=True) as store:
        store.apply(Change({}, rows))
        examine(clips, {}, workbench.Progress(publish=store.save_facts))
        stamps = dict.fromkeys(models, Library().changed(Change({}, rows)).stamp)
        kept = {name: _moved(model, folder, NOWHERE) for name, model in models.items()}
        write_models(store, ModelIndex("good-only", stamps), kept)
        write_batch(store, workbench.check(models["two-sensors"], trials), None)
        store.put(blobs | {INDEX: {"entries": msgspec.to_builtins(entries)}})
        store.put({"settings/Train": {"Ignore": "squeak"}})
        store.put(_users_work(folder, trials[1]))
        _keep_results(store, folder, takes, trials[1])
    with closing(sqlite3.connect(store.path, isolation_level=None)) as db:
        places = str(folder), str(NOWHERE)
        db.execute(
            "UPDATE files SET place = replace(place, ?1, ?2), facts = replace(facts, ?1, ?2)",
            places,
        )
        db.execute(
            "UPDATE items SET content = CAST(replace(content, ?1, ?2) AS BLOB) "
            "WHERE name LIKE '%verdicts%'",
            places,
        )
        db.execute("VACUUM")
    return store.path


def make(folder, target):
    takes = workbench.gather(write_classes(folder / "takes", takes=2, classes=["knock", "squeak"]))
    takes = [replace(clip, file=clip.path.name) for clip in takes]
    probe = write_classes(folder / "probe", takes=1, first_seed=9, classes=["knock"])
    models = {
        name: workbench.train(takes[:2] if name == "good-only" else takes, name) for name in RECIPES
    }
    scores = {name: workbench.identify(model, probe)[0].scores for name, model in models.items()}
    models["two-sensors"] = workbench.train(rig_takes(folder), "good-only")
    verdicts = workbench.check(models["two-sensors"], rig_trials(folder)).verdicts
    scores["two-sensors"] = [
        {"verdict": each.verdict, "sensors": each.sensors} for each in verdicts
    ]
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    for name, model in models.items():
        workbench.save_model(_moved(model, folder, target), target / f"{name}.nwm")
    stored = {name: models[name] for name in ("good-only", "two-sensors")}
    shutil.copy(_write_project(folder, takes, stored), target)
    (target / "scores.json").write_text(json.dumps(scores, indent=2) + "\n")
    for path in target.iterdir():
        assert folder.name.encode() not in path.read_bytes(), path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as made_in:
        make(Path(made_in).resolve(), Path(__file__).parent / NAME)
