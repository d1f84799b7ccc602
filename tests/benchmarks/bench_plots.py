"""Drawing: the window's longest pause and frame times, and exports."""

import io
import os
import time
from dataclasses import replace

import numpy as np

from tests.benchmarks.timing import Result, best_time
from tests.plots import samples
from workbench.core.table import Column, Table
from workbench.drawing.export import figure_bytes
from workbench.drawing.spec import Axis, Band, Figure, Line, Plot, Points, Rule

RANDOM = np.random.default_rng(0)


def pause_ms(app, action, busy=lambda: False):
    """The longest stretch of processor time for which the window could not have answered."""
    pauses = []
    for step in (action, *[app.processEvents] * 3):
        start = time.thread_time()
        step()
        pauses.append(time.thread_time() - start)
    if busy():
        return max(1000 * max(pauses), pause_ms(app, lambda: time.sleep(0.002), busy))
    return 1000 * max(pauses)


def frame_ms(app, step, frames=40):
    """The 95th percentile of a change and its repainting."""
    times = []
    for number in range(frames):
        start = time.thread_time()
        step(number)
        app.processEvents()
        app.processEvents()
        times.append(time.thread_time() - start)
    return 1000 * np.percentile(times, 95)


def million_trials():
    false = np.sort(RANDOM.uniform(0, 1, 1_000_000))
    marks = [Line(false, false[::-1] ** 3, "A"), Points(np.array([0.1]), np.array([0.1]))]
    det = replace(samples.det(), marks=marks)
    return Figure("", [det, samples.histogram()], 2)


def noisy_spectra():
    f_hz, marks = np.arange(10, 24000, 5.0), []
    for index in range(8):
        level = -10 * np.log10(f_hz) - 4 * index + RANDOM.normal(0, 1.5, len(f_hz))
        marks += [
            Band(f_hz, level - 5, level + 5, colour=index),
            Line(f_hz, level, f"{index}", index),
        ]
    return Plot("", Axis("Frequency", "Hz", "log"), Axis(), [*marks, Rule("x", 100, handle="c")])


def window_results():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    from PySide6.QtWidgets import QApplication

    from workbench.gui import theme
    from workbench.gui.widgets.plot.view import FigureView
    from workbench.gui.widgets.table_view import TableView

    app = QApplication.instance() or QApplication([])
    theme.apply("light")
    view, table = FigureView(), TableView()
    for widget in (view, table):
        widget.resize(1100, 620)
        widget.show()
    app.processEvents()

    def shown(name, figure):
        view.set_figure(None)
        pause = pause_ms(app, lambda: view.set_figure(figure), lambda: view.canvas.building)
        return Result(f"Longest pause: {name}", pause, "ms", "100 ms")

    def frames(name, step):
        return Result(f"Frame: {name}", frame_ms(app, step), "ms", "33 ms")

    yield shown("20 heatmaps", samples.heatmaps(20))
    yield shown("200 heatmaps", samples.heatmaps(200))
    yield shown(
        "110,000 points", Plot("", Axis(), Axis(), [Points(*RANDOM.normal(size=(2, 110_000)))])
    )
    yield shown("DET of a million trials", million_trials())

    def threshold(number):
        view.set_handle("t", number / 40)
        view.set_mark(0, 1, Points(np.array([0.1 + number / 200]), np.array([0.1])))

    yield frames("threshold on that DET", threshold)
    yield shown("8 noisy spectra with bands", noisy_spectra())
    yield frames("cursor over them", lambda n: view.set_handle("c", 100 + 10 * n))
    yield frames(
        "zooming them",
        lambda n: view.canvas.show_range(0, tuple(np.log10([10 + n, 24000 - 100 * n])), None),
    )

    picture, times_s = samples.picture(), np.repeat(np.linspace(0, 3, 1000), 2)
    images = RANDOM.uniform(-80, 0, (2, 400, 1000)).astype(np.float32)

    def swap(number):
        wave = Plot("", picture.x, Axis(), [Line(times_s, RANDOM.normal(size=2000), width=1)])
        image = replace(picture, marks=[replace(picture.marks[0], values=images[number % 2])])
        view.set_figure(Figure("", [wave, image], link_x=True, row_heights=(1, 3)))

    yield frames("new waveform and spectrogram", swap)

    rows = [[f"take-{n}.wav", "rattle", float(x)] for n, x in enumerate(RANDOM.random(100_000))]
    many = Table("", [Column("File"), Column("Class"), Column("Score")], rows)
    header = table.view.horizontalHeader()
    for name, action in {
        "showing": lambda: table.set_table(many),
        "sorting numbers in": lambda: table.view.sortByColumn(2, header.sortIndicatorOrder()),
        "sorting text in": lambda: table.view.sortByColumn(0, header.sortIndicatorOrder()),
        "selecting all of": table.view.selectAll,
    }.items():
        yield Result(f"Longest pause: {name} 100,000 rows", pause_ms(app, action), "ms", "100 ms")
    view.close()
    table.close()


def plain_matplotlib(figure):
    from matplotlib.figure import Figure as Page

    page = Page((6.7, 5), layout="constrained")
    axes = page.subplots(3, 3).ravel()
    for each, plot in zip(axes, figure.plots, strict=True):
        mesh = each.pcolormesh(plot.marks[0].values)
        each.set_title(plot.title)
        each.set_xticks(range(0, 39, 3), plot.x.categories[::3], rotation=90)
        each.set_yticks(range(0, 39, 3), plot.y.categories[::3])
    page.colorbar(mesh, ax=axes)
    page.savefig(io.BytesIO(), format="pdf")


def run():
    yield from window_results()
    yield Result("PDF of 8 noisy spectra", best_time(lambda: figure_bytes(noisy_spectra()), 3))
    nine = samples.heatmaps(9)
    yield Result(
        "PDF of 9 vector heatmaps",
        best_time(lambda: figure_bytes(nine), 2),
        rival="matplotlib's own axes",
        rival_value=best_time(lambda: plain_matplotlib(nine), 2),
    )
