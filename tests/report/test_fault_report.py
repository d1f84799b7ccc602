"""The fault report, on a synthetic drive with one knock in two places and a click."""

import base64
import csv
import io
import re
from dataclasses import replace

import msgspec
import numpy as np
import pypdfium2
import pytest
import soundfile

import workbench
from tests.cabins import TINY_PLACES_M, tiny
from tests.commands import run
from workbench.api.faults import reviewed
from workbench.drawing.spec import Line, Points
from workbench.engine.faults.decisions import Review
from workbench.engine.faults.examples import examples_of
from workbench.engine.faults.review import reviewed as reviewed_with_events
from workbench.engine.scan.review import Reviewed
from workbench.plots.fault_detail import spectrum_plot
from workbench.project.store import Store
from workbench.report.document import clips_of
from workbench.report.stored import INDEX, Index, packed


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    before, after = (
        tiny(folder / "before.wav", "ABAC" * 5),
        tiny(folder / "after.wav", "-B-C" * 5, 1),
    )
    return workbench.compare(before.clip, after.clip)


@pytest.fixture(scope="module")
def found(compared):
    return workbench.faults(compared.before.drives[0].clip)


def pages_of(report, path):
    pdf = pypdfium2.PdfDocument(workbench.save_report(report, path))
    return [page.get_textpage().get_text_range() for page in pdf]


def item(report, title):
    return next(each for each in report.items if each.title.startswith(title))


def test_page_one_concludes_each_fault_has_a_page_and_provenance_is_last(found, tmp_path):
    first, second, third = found.faults
    review = Review().renamed(third, "Glovebox <lid>")
    review = review.rated(reviewed(found, review).faults[2], 2).dismissed(second)
    report = workbench.faults_report(
        reviewed(found, review), template=workbench.Template(part="Lid")
    )
    pages = pages_of(report, tmp_path / "r.pdf")
    for said in ("Lid", "Two faults", "Faults, worst first", "Rating", "Where they are"):
        assert said in pages[0]
    assert pages[1].startswith("Fault 1. Glovebox <lid>") and "Rated 2 of 10" in " ".join(
        pages[1].split()
    )
    assert pages[2].startswith(f"Fault 2. {first.name}")
    assert pages[3].startswith("What was driven") and "dismissed" in pages[3]
    assert ["Fingerprint" in each for each in pages] == [False] * (len(pages) - 1) + [True]
    assert "private" not in "".join(pages)


def test_the_plan_and_the_spectrum_are_those_of_the_true_sources(found):
    marks = item(workbench.faults_report(found), "Where they are").shown.plots[0].marks
    spots = [(m.x[0], m.y[0]) for m in marks if isinstance(m, Points) and m.texts[0]]
    assert len(spots) == 3
    for x, y, _ in TINY_PLACES_M.values():
        assert np.hypot(*np.subtract(spots, (x, y)).T).min() < 0.15
    peaks_hz = []
    for fault in found.faults:
        plot = spectrum_plot([("Fault", examples_of(fault), 0)])
        loud, background = (each for each in plot.marks if isinstance(each, Line))
        assert (loud.y - background.y).max() > 15
        peaks_hz.append(loud.x[np.where(loud.y - background.y > 10, loud.y, -np.inf).argmax()])
    assert sorted(peaks_hz) == pytest.approx([1200, 1200, 4500], rel=0.35)


def test_a_repair_leads_with_its_verdicts(compared, tmp_path):
    report = workbench.faults_report(compared)
    assert [each.title for each in report.items[:2]] == ["Conclusion", "Verdicts"]
    assert sorted(row[2] for row in report.items[1].shown.rows) == ["GONE", "SAME", "SAME"]
    assert sum(each.title.startswith("Fault ") for each in report.items) == 3
    path = workbench.save_report(report, tmp_path / "r.csv")
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert ["Conclusion", compared.conclusion] in rows
    assert ["GONE", "10", "0"] in [row[2:5] for row in rows]
    assert sum(row[:1] == ["Verdicts"] for row in rows) == 1


def test_many_verdicts_leave_the_plan_on_page_one(compared):
    many = replace(compared, verdicts=compared.verdicts * 4)
    titles = [each.title for each in workbench.faults_report(many).items]
    assert titles.index("Where they are") < titles.index("The evidence")
    assert "The evidence" not in [each.title for each in workbench.faults_report(compared).items]


def test_no_sound_is_near_talk_and_an_example_also_plays_without_the_road(found, tmp_path):
    drive = found.drives[0]
    talk = replace(drive.scan.events[5].clip, label="speech")
    heard = reviewed_with_events(found, events={drive.clip.path: Reviewed([talk])})
    report = workbench.faults_report(heard)
    clips = [clip for each in report.items for clip in clips_of(each.shown)]
    event = drive.scan.events[5]
    near = replace(talk, start_s=event.start_s - 0.9, end_s=event.end_s + 0.9)
    assert len(clips) > 20 and not any(clip.overlaps_in_time(near) for clip in clips)

    with Store(tmp_path / "p.nwp", create=True) as store:
        entries, blobs = packed([item(report, "Clearest examples")])
        store.put({INDEX: msgspec.to_builtins(Index(entries=tuple(entries))), **blobs})
    page = workbench.export_report(tmp_path / "p.nwp", tmp_path / "r.html").read_text("utf-8")
    recorded, cleaned, *_ = (
        soundfile.read(io.BytesIO(base64.b64decode(each)))[0]
        for each in re.findall(r"audio/flac;base64,([^\"]+)", page)
    )
    assert cleaned[-2000:].std() < recorded[-2000:].std() / 3
    assert np.abs(cleaned).max() == pytest.approx(np.abs(recorded).max(), rel=0.35)


def test_the_command_reports_on_one_microphone_and_on_silence(found, tmp_path):
    (tmp_path / "t.toml").write_text('vehicle = "Van"')
    samples, rate_hz = soundfile.read(found.drives[0].clip.path)
    for name, sound, said in (
        ("phone", samples[:, 0], "Faults, worst first"),
        ("quiet", np.random.default_rng(0).normal(0, 0.01, 3 * rate_hz), "No fault was found"),
    ):
        soundfile.write(path := tmp_path / f"{name}.wav", sound, rate_hz)
        table = path.with_suffix(".csv")
        run("report", "faults", path, "--template", tmp_path / "t.toml", "-o", table)
        text = table.read_text("utf-8-sig")
        assert said in text and "Vehicle,Van" in text and "sone" not in text
    result = run("report", "compare", path, path, "--template", "none.toml", "-o", table, status=2)
    assert "none.toml" in result.output
