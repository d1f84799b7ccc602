"""Models, projects, recipes and limits that are well formed but hold the wrong things."""

import copy
import io
import json
import sqlite3
import tomllib
import zipfile
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
import tomli_w

from tests.audio.fuzz import fuzz, mutated
from tests.parts import good_parts, knock, mixed, part, save
from workbench import load_model
from workbench.api.inputs import origin_of
from workbench.api.project import open_project
from workbench.api.report import export_report
from workbench.core.progress import SILENT
from workbench.engine.check.job import check, learn_good_parts
from workbench.engine.measure import limits
from workbench.engine.measure.profile import LimitProfile, load_profile, save_profile
from workbench.engine.recognition.identify import identify
from workbench.engine.recognition.recipe import load_recipe, recipe_names
from workbench.engine.recognition.train import train
from workbench.gui.pages.check import kept
from workbench.plots.check import drift_figure, verdict_table
from workbench.project.library import Change
from workbench.project.model_file import model_from_bytes, model_to_bytes, save_model
from workbench.project.store import FileFacts, Store
from workbench.project.stored_models import ModelIndex, write_models
from workbench.report import stored
from workbench.report.document import item_of
from workbench.report.provenance import provenance_of

QUIET = SILENT.muted()
VALUES = [None, True, 0, -1, 1, 2, 10**9, 0.0, 0.5, -1.5, 1e-9, 1e300, float("nan"), float("inf")]
VALUES += ["", "x", "a\nb", "\0", [], [[]], [1, "a"], {}, {"a": {}}]


def wrong_value(value, rng):
    """A JSON or TOML value with one part of it taken out or replaced."""
    if not (isinstance(value, list | dict) and value) or rng.random() < 0.08:
        return copy.deepcopy(rng.choice(VALUES))
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = wrong_value(value[key], rng)
    return value


def wrong_json(data, rng):
    return json.dumps(wrong_value(json.loads(data), rng)).encode()


def wrong_toml(data, rng):
    while True:
        with suppress(TypeError, AttributeError):  # TOML has no null, and a table at its top
            return tomli_w.dumps(wrong_value(tomllib.loads(data.decode()), rng)).encode()


def wrong_array(array, rng):
    flat = array.ravel()
    others = [np.zeros_like(array), np.full(array.shape, np.nan), np.array(1.0), array.astype(str)]
    return rng.choice([flat[:0], flat[1:], array[None], *others])


def wrong_zip(data, rng):
    """A model or a stored figure with one member missing or wrong."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = rng.choice([*members, *[next(iter(members))] * len(members)])
    if name.endswith(".json"):
        members[name] = wrong_json(members[name], rng)
    else:
        array = np.load(io.BytesIO(members.pop(name)))
        if name == "json.npy":
            array = np.frombuffer(wrong_json(array.tobytes(), rng), np.uint8)
        np.save(content := io.BytesIO(), array if name == "json.npy" else wrong_array(array, rng))
        members |= {name: content.getvalue()} if rng.random() < 0.9 else {}
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def wrong_model(data, rng):
    """A model whose digest is right but whose arrays are not, as another version might save."""
    model = model_from_bytes(data, Path("/"))
    arrays = dict(model.arrays)
    array = arrays.pop(name := rng.choice(sorted(arrays)))
    arrays |= {name: wrong_array(array, rng)} if rng.random() < 0.8 else {}
    return model_to_bytes(replace(model, arrays=arrays, program_version="0.0.1"), Path("/"))


def wrong_project(data, rng):
    with closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(data)
        columns = ["files.place", "files.facts", "clips.file", "clips.said", "items.name"]
        table, column = rng.choice(columns + ["items.content"] * 15).split(".")
        row, value = rng.choice(db.execute(f"SELECT rowid, {column} FROM {table}").fetchall())
        if isinstance(value, int) or rng.random() < 0.1:
            value = rng.choice([7, 1.5, "x", b"\xff"])
        elif value[:2] == b"PK":
            value = wrong_zip(value, rng)
        else:
            value = wrong_json(value, rng)
            value = value if column == "content" else value.decode()
        db.execute(f"UPDATE OR IGNORE {table} SET {column} = ? WHERE rowid = ?", (value, row))
        db.commit()
        return db.serialize()


def make_project(path, clips, model):
    """A project with clips, a model, verdicts, and a report of a table and a figure."""
    batch, basis = check(model, clips[-3:]), provenance_of(origin_of(clips=clips[:2], model=model))
    entries, blobs = stored.packed(item_of(f(batch), basis) for f in (verdict_table, drift_figure))
    with Store(path, create=True) as store:
        store.apply(Change({}, dict(enumerate(clips))))
        store.save_facts({clip.path: FileFacts() for clip in clips})
        write_models(store, ModelIndex("a", {"a": None}), {"a": model})
        store.put(blobs | {stored.INDEX: {"entries": msgspec.to_builtins(entries)}})
        kept.write_batch(store, batch, None)


def use_project(path):
    open_project(path)
    with Store(path) as store:
        if batch := kept.read_batch(store):
            verdict_table(batch), drift_figure(batch)
    export_report(path, path.with_suffix(".pdf"), progress=QUIET)


def use_model(clips, path):
    model = load_model(path)
    (check if path.stem == "good-only" else identify)(model, clips, progress=QUIET)


def seeds(folder, recipes):
    """For each kind of file: good ones with what uses them, and the ways to damage them."""
    good = good_parts(folder / "takes", 4, label="good")
    knocks = [mixed(part(n), {0.5: knock()}) for n in range(4)]
    clips = good + [save(folder / f"{n}.wav", x, label="knock") for n, x in enumerate(knocks)]
    found = defaultdict(list)
    for name in recipes:
        recipe = load_recipe(name)
        (path := folder / f"{name}.toml").write_text(recipe.to_toml())
        found["recipes"].append((path, lambda p: train(clips, load_recipe(p), progress=QUIET)))
        save_model(train(clips, recipe, progress=QUIET), path := folder / f"{name}.nwm")
        found["models"].append((path, partial(use_model, clips[3:5])))
    profile = LimitProfile("Booth", "laeq_db", -20, -30, 100, 4000, unit="FS")
    save_profile(profile, path := folder / "booth.toml")
    make_project(folder / "a.nwp", clips[2:6], learn_good_parts(good, 0.02, QUIET))
    judged = [(path, lambda p: limits.judge(good[0], load_profile(p)))]
    return {
        "models": (found["models"], (mutated, wrong_zip, wrong_model)),
        "projects and report items": ([(folder / "a.nwp", use_project)], (mutated, wrong_project)),
        "recipes": (found["recipes"], (mutated, wrong_toml)),
        "limit profiles": (judged, (mutated, wrong_toml)),
    }


def fuzz_stored(folder, rounds, recipes=None):
    offline = [name for name in recipe_names() if name != "pretrained"]
    return fuzz_kinds(seeds(folder, recipes or offline), rounds)


def fuzz_kinds(kinds, rounds):
    """For each kind: how many files were tried and refused, and the longest processor time."""
    for kind, (found, damages) in kinds.items():
        each = -(-rounds // len(found))
        refused, times_s = zip(*(fuzz(found, each, how, False) for how in damages), strict=True)
        yield kind, each * len(found) * len(damages), sum(refused), max(times_s)
