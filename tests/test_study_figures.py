"""A study's figures, from Python and from the command line."""

import pypdf
import pytest

import workbench
from tests.commands import run
from tests.fleet import make_fleet
from workbench.drawing.palette import series_colour
from workbench.drawing.spec import Figure


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    return make_fleet(tmp_path_factory.mktemp("fleet"))[0].path.with_name("manifest.csv")


@pytest.mark.parametrize("kind", ["kl", "scorers", "quantity", "conditions"])
def test_python_gives_the_commands_figure_and_table(manifest, kind, tmp_path):
    run("study", kind, manifest, "-o", tmp_path / "a.csv", "--csv", tmp_path / "b.csv")
    result = getattr(workbench, f"study_{kind}")(manifest)
    workbench.save_figure(workbench.figure(result), tmp_path / "c.csv")
    workbench.table(result).save_csv(tmp_path / "d.csv")
    a, b, c, d = ((tmp_path / f"{name}.csv").read_text() for name in "abcd")
    assert (a, b) == (c, d)


def test_pooled_scores_are_overlaid_only_where_conditions_are_pooled(manifest, tmp_path):
    (tmp_path / "own.csv").write_text("label,score\n1,3\n1,1\n0,2\n0,0\n")
    study = workbench.study_scorers(manifest, score_lists=[tmp_path / "own.csv"])
    plots = workbench.figure(study).plots
    overlaid = [plot.title for plot in plots for mark in plot.marks if "own.csv" in mark.label]
    assert len(plots) == len(study.conditions) > 2 and overlaid == ["All conditions"]


def test_a_class_keeps_its_colour_under_a_filter(manifest, tmp_path):
    where = ("--where", "label=Car 03", "--by", "label")
    run("plot", "spectrum", manifest, *where, "-o", tmp_path / "one.svg")
    drawing = (tmp_path / "one.svg").read_text()
    assert [series_colour(place) in drawing for place in range(4)] == [False, False, True, False]


def test_nine_bare_panels_fit_a_journals_column(manifest, tmp_path):
    plots = workbench.figure(workbench.study_scorers(manifest)).plots
    figure = Figure("The title", [*plots] * 3, 3, "The note")
    workbench.save_figure(figure, tmp_path / "det.pdf", "column", bare=True)
    [page] = pypdf.PdfReader(tmp_path / "det.pdf").pages
    assert page.mediabox.height / 72 * 25.4 < 236
    assert "NAWO" in page.extract_text()
    assert "The " not in page.extract_text()
