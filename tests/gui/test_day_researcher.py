"""The day of docs/day-researcher.md, by clicks and keys, and then from the command line."""

import pytest
from click.testing import CliRunner
from PySide6.QtCore import Qt

from tests.fleet import make_fleet
from tests.gui.user import CTRL, User
from tests.plots.pointer import click_at, drag
from workbench.cli import main
from workbench.drawing.spec import Points
from workbench.gui.widgets.plot.export_dialog import ExportDialog


class Researcher(User):
    """Notes the command that should give each file that it saves."""

    def __init__(self, *tools):
        super().__init__(*tools)
        self.commands = {}

    def save(self, table, name, command):
        self.choose_file(self.folder / name)
        self.click(table, "Save as CSV")
        self.settle()
        self.commands[name] = f"{command} --csv"

    def export(self, figure, name, command, preset="column"):
        self.choose_file(self.folder / name)
        self.click(figure, "Export figure")
        dialog = next(each for each in figure.findChildren(ExportDialog) if each.isVisible())
        self.pick(dialog.preset, {"column": "Journal column", "greyscale": "Greyscale"}[preset])
        if not dialog.bare.isChecked():
            self.qtbot.keyClick(dialog.bare, Qt.Key.Key_Space)
        self.click(dialog, "Export…")
        self.window.activateWindow()  # as a window manager would
        self.settle()
        self.commands[name] = f"{command} --preset {preset} --bare -o"


def inspect_spectra(day):
    page = day.go("Spectra")
    day.export(page.figure, "spectra.pdf", "plot spectrum DATA")
    day.pick(page.settings.overlay, "Conditions")
    day.pick(page.settings.view, "Slope")
    page.figure.canvas.finish()
    middle_db = sum(page.figure.range()[1]) / 2
    drag(page.figure.panels[0], (100, middle_db), (300, middle_db))
    assert page.settings.low.value() == pytest.approx(300, rel=0.05)
    day.type(page.settings.low, "200")
    command = "plot slope DATA --by condition --band 200 3600"
    day.save(page.table, "slopes.csv", f"{command} -o slope.svg")
    day.export(page.figure, "slopes.pdf", command, "greyscale")


def follow_an_outlier(day):
    page, played = day.go("KL"), []
    page.session.play_requested.connect(played.append)
    day.run(page)
    day.save(page.table, "kl.csv", "study kl DATA")
    day.export(page.figure, "kl.pdf", "plot kl DATA")
    inside = next(m for m in page.figure.figure.plots[0].marks if isinstance(m, Points))
    top = inside.y.argmax()
    click_at(page.figure.panels[0], inside.x[top], inside.y[top])
    day.settle()
    assert day.window.workspaces.name == "Inspect"
    assert played == [inside.clips[top]] == [page.session.current_clip]


def run_the_studies(day):
    page = day.go("Scorers")
    day.run(page)
    day.pick(page.options["conditions"].widget, "Side by side")
    day.export(page.figure, "det.pdf", "plot scorers DATA", "greyscale")
    day.tab(page.tabs.tabBar(), "Rates")
    day.save(page.table, "scorers.csv", "study scorers DATA")

    page = day.go("Quantity")
    day.type(page.fields["draws"].widget, "2")
    day.run(page)
    day.save(page.table, "quantity.csv", "study quantity DATA --draws 2")

    page = day.go("Sweeps")
    day.pick(page.training.settings.choice, "vehicle-kld")
    day.pick(page.rows.key, "Cepstrum coefficients")
    day.type(page.rows.values, "5, 9")
    day.pick(page.columns.key, "Covariance")
    day.run(page)
    grid = "--rows features.cepstrum.coefficients=5,9 --columns model.covariance=diagonal,full"
    day.save(page.table, "sweep.csv", f"study sweep DATA --recipe vehicle-kld {grid}")

    page = day.go("Mismatch")
    day.click(page, "Compare the usual three recipes")
    day.pick(page.training.settings.choice, "vehicle-lik")
    day.run(page)
    day.export(page.figure, "mismatch.pdf", "plot mismatch DATA --recipe vehicle-lik")
    day.tab(page.tabs.tabBar(), "Rates")
    day.save(page.table, "mismatch.csv", "study mismatch DATA --recipe vehicle-lik")


def test_the_command_line_repeats_every_file_of_the_day(
    qtbot, window, click, settle, choose_file, tmp_path, monkeypatch
):
    make_fleet(tmp_path)
    day = Researcher(qtbot, window, click, settle, choose_file, tmp_path)
    qtbot.keyClick(window, Qt.Key.Key_N, CTRL)
    day.answer(Qt.Key.Key_I, "manifest.csv")
    assert len(window.session.clips) == 36
    inspect_spectra(day)
    follow_an_outlier(day)
    run_the_studies(day)
    day.answer(Qt.Key.Key_S, "fleet.nwp")

    monkeypatch.chdir(tmp_path)
    for name, command in day.commands.items():
        for data in ("manifest.csv", "fleet.nwp")[: 1 + name.endswith(".csv")]:
            again = tmp_path / f"{data}-{name}"
            result = CliRunner().invoke(main, [*command.replace("DATA", data).split(), str(again)])
            assert result.exit_code == 0, result.output
            assert again.read_bytes() == (tmp_path / name).read_bytes(), command
