"""The figures and tables that the four papers show."""

import csv
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal

import workbench as wb
from tests.commands import run
from tests.synthetic import RATE_HZ, band_noise, sine, write
from workbench.drawing.spec import Cells, Image, Line, Points, Text
from workbench.engine.speech.result import MismatchCell, MismatchStudy, Tally
from workbench.engine.studies.sweep import Sweep, SweepCell
from workbench.plots.mismatch_loss import bars_plot, loss_table
from workbench.plots.sweep import sweep_plot

SMALL = {"model.components": 2, "audio.rate_hz": 8000}


def marks(plot, kind):
    return [mark for mark in plot.marks if isinstance(mark, kind)]


def noise(seed, seconds=1.0, rate_hz=8000):
    return np.random.default_rng(seed).normal(0, 0.05, int(seconds * rate_hz))


@pytest.fixture(scope="module")
def bursts():
    t = np.arange(16000) / 8000
    x = noise(0, 2) / 20 + 0.2 * np.sin(2 * np.pi * 1500 * t) * (t % 0.5 < 0.2)
    return wb.from_array(x, 8000, name="bursts")


@pytest.fixture(scope="module")
def takes():
    """Two classes, whose bands change places between two conditions with hums of their own."""
    hums = {"direct": 200, "phone": 3400}
    return [
        wb.from_array(
            band_noise((900, 2200)[(kind + place) % 2], 10 * kind + n, 0.4)
            + 0.1 * sine(hum_hz, 0.4),
            RATE_HZ,
            label="AB"[kind],
            condition=condition,
            group=f"{kind}{n}",
        )
        for place, (condition, hum_hz) in enumerate(hums.items())
        for kind in range(2)
        for n in range(3)
    ]


def test_the_rasta_stages_are_the_filter_and_the_recipe_s_features(bursts):
    [found] = wb.rasta(bursts).stages
    centred = found.bands_db - found.bands_db.mean(axis=0)
    expected = scipy.signal.lfilter([0.2, 0.1, 0, -0.1, -0.2], [1, -0.98], centred, axis=0)
    np.testing.assert_allclose(found.filtered_db, expected, atol=0.01)
    features = wb.features(bursts, "whisper").values
    np.testing.assert_allclose(found.cepstra, features[:, 12:25], atol=1e-4)
    np.testing.assert_allclose(found.entropies[:, 1:], features[:, 25:], atol=1e-4)
    onset = np.searchsorted(found.times_s, 0.55)
    assert found.output_db[onset].argmax() == found.bands_db[onset].argmax() == 10  # 1.5 kHz


def test_more_noise_raises_the_entropy_and_both_levels_share_their_scales(bursts):
    found = wb.rasta(bursts, wb.from_array(noise(1), 8000), [5, 20])
    noisy, clear = (each.entropies[:, 0].mean() for each in found.stages)
    assert noisy > clear + 0.2
    first, second, third, fourth = found.figure().plots
    assert marks(first, Image)[0].bar == marks(second, Image)[0].bar and third.y == fourth.y
    with pytest.raises(wb.InputError, match="7 panels"):
        wb.rasta(bursts, bursts, range(7))


def test_the_csv_of_rasta_has_every_frame_unscaled(tmp_path):
    path = write(tmp_path / "a.wav", noise(2, 0.5, RATE_HZ)).path
    run("rasta", path, "--csv", tmp_path / "a.csv")
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    features = wb.features(path, "whisper")
    expected = features.values[:, features.names.index("r3")]
    np.testing.assert_allclose([float(row["r3"]) for row in rows], expected, atol=1e-4)
    [image] = features.figure(raw=True).plots[0].marks
    np.testing.assert_allclose(image.values.T, features.values)


def test_each_row_of_the_overview_takes_its_own_linear_range():
    clips = [
        wb.from_array(noise(hz) / 10 + np.sin(np.arange(8000) * np.pi * hz / 4000), 8000, label=n)
        for n, hz in (("idle", 300), ("horn", 2500))
    ]
    plots = wb.spectra(clips).figure("by-condition", linear_hz=[4000, 1000]).plots
    tones = {"idle": 300, "horn": 2500}
    for mean, picture, top_hz in zip(plots[::2], plots[1::2], (4000, 1000), strict=False):
        assert (mean.x.scale, mean.x.limits, picture.y.limits) == ("linear", *[(0, top_hz)] * 2)
        levels = marks(picture, Image)[0].values.mean(axis=1)
        peak_hz = (levels.argmax() + 0.5) / len(levels) * top_hz
        assert peak_hz == pytest.approx(tones[picture.title], abs=top_hz / 50)


def test_the_tree_has_its_leaves_in_order_and_each_branch_over_its_own():
    [plot] = wb.condition_tree().figure().plots
    assert plot.x.categories[-4:] == ["RDR", "ACWC", "NAWO", "External"]
    places = {each.text: (each.x, each.y) for each in marks(plot, Text)}
    assert (places["A/C off"], places["Windows closed"]) == ((3, 2), (5, 1))


def test_the_recognised_condition_chooses_the_models(takes, tmp_path):
    changes = {"model.kind": "by-condition", "model.classifier": "gmm", "model.components": 2}
    recipe = wb.load_recipe("speaker-by-condition").changed(changes)
    model = wb.train([each for each in takes if not each.group.endswith("2")], recipe)
    wb.save_model(model, tmp_path / "a.nwm")
    tests = [each for each in takes if each.group.endswith("2")]
    found = wb.identify(tmp_path / "a.nwm", [replace(each, condition="") for each in tests])
    assert [(r.condition, r.best) for r in found] == [(c.condition, c.label) for c in tests]
    told = wb.train(takes, recipe.changed({"model.recognise": False}))
    assert wb.verify(told, "A", tests[0], condition="phone")[0].condition == "phone"


def test_a_sweep_gives_one_class_s_rate_and_the_paper_s_grid(takes):
    grid = wb.Grid("model.components", (1, 2), "audio.rate_hz", (8000,))
    sweep = wb.study_sweep(takes, grid, "squeak-rattle-gmm")
    counts = wb.evaluate(takes, sweep.recipe_at(0, 0)).confusion
    table = sweep.table(only="b", as_grid=True)
    assert table.rows[0] == ["1", pytest.approx(100 * counts[1, 1] / counts[1].sum())]
    assert {clip.label for clip in sweep.of_class("B").cells[0, 0].mistaken} == {"B"}
    with pytest.raises(wb.InputError, match="no class 'C'"):
        sweep.figure(only="C")


def test_the_acceptance_plot_draws_the_class_table(takes):
    result = wb.evaluate(takes, "vehicle-kld")
    own, others = marks(result.figure("acceptance").plots[0], Points)
    rows = result.table("acceptance").rows
    np.testing.assert_allclose(np.c_[own.x, others.x], [(row[2], row[4]) for row in rows])


def test_a_sweep_s_colours_are_wider_than_chance():
    grid = wb.Grid("model.components", (1, 2), "audio.rate_hz", (8000,))
    cells = {
        (row, 0): SweepCell(rate, (rate - 0.05, rate + 0.05))
        for row, rate in enumerate((0.7, 0.74))
    }
    [drawn] = marks(sweep_plot(Sweep(wb.load_recipe("squeak-rattle-gmm"), grid, cells)), Cells)
    assert drawn.bar.limits == pytest.approx((57, 87))


def test_the_loss_is_the_channel_mismatch_paper_s(bursts):
    def cell(tested, rate):
        best = np.where(np.arange(10_000) < round(100 * rate), "a", "b")
        tally = Tally([replace(bursts, label="a")] * 10_000, best, np.arange(10_000))
        return MismatchCell("MFCC", "Tx", tested, tally, None)

    cells = cell("Rx", 76.70), cell("Tx", 91.43)
    study = MismatchStudy("condition", ("MFCC",), ("Rx", "Tx"), cells, "folds")
    loss, low, high, relative = loss_table(study).rows[0][5:9]
    assert (loss, relative) == pytest.approx((14.73, 16.11), abs=0.005)
    # Every take that is right when mismatched is right when matched, so this is a share's interval.
    assert (low, high) == pytest.approx((14.05, 15.44), abs=0.03)
    bars = {m.label: np.nanmax(m.y) for m in marks(bars_plot(study), Line) if m.filled}
    assert list(bars.items()) == [
        ("Tx → Tx", pytest.approx(91.43)),
        ("Tx → Rx", pytest.approx(76.7)),
    ]


def test_the_mean_heatmap_leaves_out_differences_unless_asked(takes):
    model = wb.train(takes, wb.load_recipe("squeak-rattle-gmm").changed(SMALL))
    widths = [
        len(wb.heatmap_figure(model, *moment, **more).plots[0].x.categories)
        for moment, more in (((), {}), ((), {"differences": True}), (("variance",), {}))
    ]
    assert widths == [13, 39, 39]
