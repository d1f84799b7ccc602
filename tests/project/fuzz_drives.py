"""Damage to what comes with a drive: set-ups, logs, phone recordings, styles and kept results."""

import base64
import io
import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import cache, partial

import av
import can
import msgspec
import numpy as np
from asammdf import MDF, Signal
from PIL import Image

import workbench
from tests import cabins
from tests.audio import test_logs as logs
from tests.audio.fuzz import mutated, read_recording
from tests.audio.test_phones import encoded
from tests.kept import keep
from tests.plots import samples
from tests.project.fuzz import QUIET, wrong_json, wrong_toml, wrong_zip
from workbench.api.kept import open_result
from workbench.api.ready_made.faults import faults_report
from workbench.api.stored import key_of
from workbench.audio.capture.growing_wav import GrowingWav
from workbench.audio.formats.markers import DROPOUT, HEARD, Marker, read_markers
from workbench.audio.logs import read_log
from workbench.core.clip import Clip
from workbench.core.photo import load_photo
from workbench.core.vehicle import Vehicle
from workbench.drawing.editing.edits import load_style
from workbench.drawing.export import figure_bytes
from workbench.drawing.spec import Figure
from workbench.engine.faults.decisions import Review
from workbench.engine.rig.judging import judge_take
from workbench.engine.rig.procedure_file import load_procedure
from workbench.engine.signals.placing import best, traces_of
from workbench.gui.pages.faults import jobs, reviewing
from workbench.plots.plan import Plan
from workbench.project.kept import CONTENT, kept_results
from workbench.project.library import Change
from workbench.project.setup_file import load_setup, save_setup
from workbench.project.store import Store
from workbench.report import template
from workbench.report.document import Item, Provenance, Report
from workbench.report.output import save_report

STYLE = """preset = "column"
font = "STIXGeneral"
font_pt = 8
width_mm = 90
height_mm = 60
columns = 1
line_scale = 1.5
plot_order = ["Scores"]
axes.Score = {scale = "log", low = 0.1, high = 5, label = "S", unit = "dB"}
series.True = {name = "Own", colour = "#b2182b", dash = "dashed", width = 2}
plots.Scores = {title = "A", notes = [{at = [1, 0.1], text = "Here", to = [2, 0.2]}]}
"""
TEMPLATE = """title = "Rear"
vehicle = "Estate"
logo = "logo.png"
fields = {Tyres = "205/55 R16"}
photos = [{photo = "logo.jpg", caption = "Strut"}]
sign_off = [{role = "Tested by", name = "A"}]
plan = {photo = "logo.png", width_m = 3, centre_m = [1, 0.5], floor_m = 0.1}
"""
PROCEDURE = """name = "Door"
duration_s = 1
empty_rig = "part.wav"
setup = "setup.toml"
criterion = [
  {metric = "laeq_db", limit = 70, background = 60, low_hz = 100, high_hz = 4000},
  {metric = "lzeq_db", limit = 150, unit = "g"},
]
"""
NUMBERS = ("0", "-1", "1", "2", "1e-9", "1e-300", "0.01", "12", "30", "40", "999", "1e9", "1e99")
NOTE = Item("Note", "Text", None, Provenance())
_watched = []  # while a project is opened, what it has done that it should not


def scattered(data, rng):
    """Bytes changed in place, mostly near the ends, where containers have their tables."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 2, 5, 30])):
        at = rng.randrange(min(len(data), rng.choice([700, 10**9]))) * rng.choice([1, -1])
        data[at] = rng.choice([0, 1, 127, 128, 255, rng.randrange(256)])
    return data


def relinked(data, rng):
    """One field gets another's value, so that a block may lead to itself."""
    data, size = bytearray(data), rng.choice([4, 8])
    fields = [at for at in range(0, len(data) - size, size) if any(data[at : at + size])]
    links = [at for at in fields if int.from_bytes(data[at : at + size], "little") < len(data)]
    to, source = rng.choices(links or fields, k=2)
    data[to : to + size] = data[source : source + size]
    return data


def odd_number(data, rng):
    """One number is another, which is often still allowed."""
    found = rng.choice([*re.finditer(rb"(?<=[\[ ,])\d+(\.\d+)?", data)])
    return data[: found.start()] + rng.choice(NUMBERS).encode() + data[found.end() :]


def written(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def use_log(path, dbc=None):
    traces = traces_of(read_log(path, dbc, progress=QUIET))
    for trace in filter(None, (best(traces, role, 2.0) for role in ("rpm", "speed"))):
        trace.signal.at([0, 1, 2])


def log_seeds(folder):
    tables = [written(folder / f"{name}.csv", text) for name, text in logs.LAYOUTS.items()]
    points = (logs.point(second, 48 + second / 5000, "<ele>3</ele>") for second in range(5))
    tables.append(written(folder / "a.gpx", logs.gpx(points)))
    dbc, times_s, buses = written(folder / "car.dbc", logs.DBC), np.arange(9) / 4, []
    for version in ("3.30", "4.10"):
        with MDF(version=version) as file:
            file.append([Signal(1000 + 1000 * times_s, times_s, "rpm", "EngSpeed")])
            buses.append((file.save(folder / f"signals{version[0]}.mdf"), use_log))
    for suffix in (".blf", ".asc", ".log", ".trc", ".csv", ".mf4"):
        with can.Logger(path := folder / f"frames{suffix}") as logger:
            for time_s in times_s.tolist():
                frame = can.Message(logs.UNIX + time_s, 256, False, data=bytes([9, 20, 9, 20]))
                frame.channel = 0
                logger(frame)
        buses.append((path, partial(use_log, dbc=dbc)))
    buses.append((dbc, partial(use_log, folder / "frames.log")))
    return [(path, use_log) for path in tables], buses


def filmed(path):
    """A video, whose sound is placed by its times."""
    with av.open(str(path), "w") as container:
        film = container.add_stream("mpeg4", 2, width=16, height=16)
        sound = container.add_stream("aac", 16000, layout="mono")
        noise = np.random.default_rng(0).normal(0, 0.1, (1, 16000)).astype("f4")
        frame = av.AudioFrame.from_ndarray(noise, "fltp", "mono")
        frame.sample_rate, frame.pts = 16000, 0
        picture = av.VideoFrame.from_image(Image.new("RGB", (16, 16)))
        container.mux(film.encode(picture) + film.encode() + sound.encode(frame) + sound.encode())
    return path


def use_take(path):
    read_recording(path)
    for marker in read_markers(path):
        marker.as_region(Clip(path))


def take_seed(path):
    take = GrowingWav(path, 8000, ["Mic", "Strut", "Crank"])
    take.append(np.random.default_rng(0).uniform(-1, 1, (800, 3)))
    take.set_markers([Marker(0.01, 0.01, HEARD), Marker(0.02, 0.05, DROPOUT)])
    take.close()
    return path, use_take


def in_head(data, rng):
    """A take's format, names and markers, which are small beside the room that follows them."""
    return rng.choice([mutated, scattered])(data[:900], rng) + data[900:]


def use_setup(drive, path):
    workbench.faults(replace(drive, setup=load_setup(path)), progress=QUIET).table()


def use_style(path):
    figure = Figure("Two", [samples.histogram(), samples.det()], 2, edits=load_style(path))
    figure_bytes(figure, "pdf", progress=QUIET)


def use_template(path):
    report = Report("A", [NOTE], template=template.load_template(path))
    save_report(report, path.with_suffix(".pdf"), progress=QUIET)


def use_procedure(drive, path):
    procedure = load_procedure(path)
    judge_take(replace(drive, setup=procedure.setup), procedure, QUIET)


def make_project(path, drive, photo):
    """Kept faults and verdicts, with a review and a plan."""
    found = workbench.faults(drive, progress=QUIET)
    review = Review().merged(found.faults[:2]).rated(found.faults[-1], 4)
    plan = template.Template(plan=Plan("car", photo, 3.0, (1.0, 0.5)), logo=photo)
    with Store(path, create=True) as store:
        store.apply(Change({}, {0: drive}))
        keep(store, "Faults", found)
        after = cabins.tiny(path.with_name("after.wav"), "-BC" * 4, seed=1).clip
        keep(store, "Repair", workbench.compare(drive, after, progress=QUIET))
        store.put({reviewing.DOCUMENT: review.to_json()})
        store.put({template.DOCUMENT: msgspec.to_builtins(plan)})
    return path


def wrong_photo(data, rng):
    stored = json.loads(data)
    photo = rng.choice([stored["logo"], stored["plan"]["photo"]])
    content = rng.choice([mutated, scattered])(base64.b64decode(photo["content"]), rng)
    photo["content"] = base64.b64encode(content).decode()
    return json.dumps(stored).encode()


def wrong_item(data, rng):
    with closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(data)
        name, content = rng.choice(db.execute("SELECT name, content FROM items").fetchall())
        ways = [wrong_zip, scattered] if content[:2] == b"PK" else [wrong_json]
        ways += [wrong_photo] * (json.loads(name) == template.DOCUMENT)
        content = bytes(rng.choice(ways)(content, rng))
        db.execute("UPDATE items SET content = ? WHERE name = ?", (content, name))
        db.commit()
        return db.serialize()


@cache
def _watch():
    def note(event, arguments):
        if not _watched:
            return
        if event == "open":
            name, code = str(arguments[0]), (sys.prefix, sys.base_prefix, *workbench.__path__)
            is_wrong = not name.startswith(code) and ".pyc" not in name
        else:
            is_wrong = event.startswith(("pickle.", "subprocess.", "socket.", "os.system"))
        _watched[0] += [(event, arguments)] * is_wrong

    sys.addaudithook(note)


@contextmanager
def reading_nothing_else():
    """No file is opened but the program's own, and no pickle, process or socket is used."""
    _watch()
    _watched.append(done := [])
    try:
        yield
    finally:
        _watched.clear()
        assert not done


def use_project(path):
    """What the Faults page and its report do with it."""
    with reading_nothing_else(), Store(path) as store:
        project = workbench.open_project(path)
        results = [*project.results.values()]
        review = store.document(reviewing.DOCUMENT, Review(), Review)
        kept = template.stored_template(store)
    for result in results:
        result.figure(), result.table()
        listed = jobs.listed(result, review, {}, project.clips, kept.plan or Plan(), QUIET)
    report = faults_report(listed.result, template=kept, progress=QUIET)
    save_report(replace(report, items=[NOTE]), path.with_suffix(".pdf"), progress=QUIET)


def forged(data, rng):
    """A kept result with other contents, such as a file's name for any value."""
    with np.load(io.BytesIO(data)) as archive:
        arrays = dict(archive)
    text = wrong_json(arrays.pop("json").tobytes(), rng)
    path = {"is": "path", "value": [__file__, __file__, ""]}
    for wrong in (b'"x"', b"true", b"[[]]"):
        text = text.replace(wrong, json.dumps(rng.choice([__file__, path])).encode())
    np.savez(content := io.BytesIO(), json=np.frombuffer(text, np.uint8), **arrays)
    return content.getvalue()


def use_forged(project, about, path):
    """Its digest is right, so it may fail in any way. It may only not read or run anything."""
    content = path.read_bytes()
    about = replace(about, key=key_of("result", content))
    with Store(project) as store:
        store.put({CONTENT + about.key: content})
        with reading_nothing_else(), suppress(Exception):
            open_result(project, about)
        store.put({CONTENT + about.key: None})


def forged_seeds(original):
    project = shutil.copy(original, original.with_stem("forged"))
    with Store(project) as store:
        for about in kept_results(store):
            (path := project.with_name(about.name)).write_bytes(store.blob(CONTENT + about.key))
            yield path, partial(use_forged, project, about)


def seeds(folder):
    """For each kind of file: good ones with what uses them, and the ways to damage them."""
    drive = cabins.tiny(folder / "drive.wav").clip
    written(folder / "drive.log.csv", "time_s,speed_kmh,rpm\n0,30,900\n3,50,2000\n16,70,3000\n")
    part = cabins.tiny(folder / "part.wav", "").clip
    vehicle = Vehicle(4, 4, "205/55 R16", 3.9, (3.5, 2.0), (("alternator", 2.7),))
    save_setup(msgspec.structs.replace(drive.setup, vehicle=vehicle), folder / "setup.toml")
    pictures = [folder / f"logo.{end}" for end in ("png", "jpg", "bmp", "gif", "tif", "webp")]
    for path in pictures:
        (exif := Image.Exif())[0x0112] = 6  # turned, as a phone saves it
        Image.radial_gradient("L").resize((24, 16)).convert("RGB").save(path, exif=exif)
    codings = {"a.m4a": "aac", "b.m4a": "alac", "a.mp4": "aac", "a.mov": "pcm_s16le"}
    codings |= {"a.webm": "libopus", "a.aac": "aac"}
    phones = [encoded(folder / name, codec, rate_hz=16000) for name, codec in codings.items()]
    phones.append(filmed(folder / "film.mp4"))
    tables, buses = log_seeds(folder)
    project = make_project(folder / "a.nwp", drive, load_photo(pictures[0]))
    texts = {
        "figure styles": (written(folder / "style.toml", STYLE), use_style),
        "report templates": (written(folder / "template.toml", TEMPLATE), use_template),
        "set-ups": (folder / "setup.toml", partial(use_setup, drive)),
        "procedures": (written(folder / "door.toml", PROCEDURE), partial(use_procedure, part)),
    }
    return {
        "tables and tracks as logs": (tables, (mutated,)),
        "MDF and CAN logs and DBCs": (buses, (mutated, scattered, relinked)),
        "phone recordings": ([(path, read_recording) for path in phones], (mutated, scattered)),
        "recorded takes": ([take_seed(folder / "take.wav")], (in_head,)),
        "pictures": ([(path, load_photo) for path in pictures], (mutated, scattered)),
        **{kind: ([seed], (mutated, wrong_toml, odd_number)) for kind, seed in texts.items()},
        "kept results, reviews and plans": ([(project, use_project)], (wrong_item,)),
        "kept results with a right digest": ([*forged_seeds(project)], (forged,)),
    }
