import numpy as np
import pypdf
import soundfile

from tests.commands import run
from tests.plots import samples
from workbench.drawing.editing.apply import edit_figure
from workbench.report.document import Item, Report
from workbench.report.output import save_report


def test_styles_stack_and_options_win_over_them(tmp_path):
    sound, style, pdf, tex = (tmp_path / name for name in ("a_1.wav", "s.toml", "a.pdf", "a.tex"))
    soundfile.write(sound, np.random.default_rng(0).normal(0, 0.1, 8000), 8000)
    style.write_text('title = "House"\nwidth_mm = 127\nheight_mm = 40\n')
    styles = "--style", style, "--style", '{"title": "Own"}'
    run("plot", "spectrum", sound, "-o", pdf, *styles, "--height", 76.2, "--latex", tex)
    page = pypdf.PdfReader(pdf).pages[0]
    assert [round(side) for side in page.mediabox[2:]] == [360, 216]
    assert page.extract_text().startswith("Own")
    assert r"a\_1.wav &" in tex.read_text("utf-8")
    assert (
        "unknown field"
        in run("plot", "spectrum", sound, "-o", pdf, "--style", '{"a": 1}', status=2).output
    )


def test_a_report_takes_a_house_style_over_its_figures_edits(tmp_path):
    figure = edit_figure(samples.det(), {"series": {"A": {"name": "Ours"}}})
    style = {"axes": {"Misses": {"label": "Miss rate"}}}
    path = save_report(Report("R", [Item("DET", shown=figure)]), tmp_path / "r.pdf", style=style)
    text = pypdf.PdfReader(path).pages[0].extract_text()
    assert "Ours" in text and "Miss rate (%)" in text
