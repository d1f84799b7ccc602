"""What someone used to numpy and pandas writes without reading the manual."""

import pydoc

import numpy as np
import pytest

import workbench
from tests.rattles import fault


@pytest.fixture(scope="module")
def clips():
    return [
        workbench.from_array(fault(kind, seed), 16000, label=kind, fold=np.float64(seed))
        for kind in ("rattle", "squeak")
        for seed in range(3)
    ]


def test_help_gives_the_arguments_of_an_analysis():
    text = pydoc.render_doc(workbench.train, renderer=pydoc.plaintext)
    assert "train(data" in text and "seed" in text and "where" in text
    assert "A model of the labelled clips" in text


@pytest.mark.parametrize("folds", [[0, 2], ("0", "2"), {0.0, 2.0}, np.array([0, 2])])
def test_a_filter_takes_several_values(clips, folds):
    assert [clip.fold for clip in workbench.gather(clips, {"fold": folds})] == ["0", "2"] * 2
    assert len(workbench.spectra(clips, where={"fold": folds}).origin.clips) == 4


def test_a_filter_with_no_value_is_refused(clips):
    with pytest.raises(workbench.InputError, match="no value"):
        workbench.gather(clips, {"fold": []})


def test_a_function_that_gives_nan_is_blamed_and_not_the_recording(clips):
    def broken(samples, rate_hz):
        return [np.nan, 1.0]

    with pytest.raises(workbench.InputError, match="broken gave values that are not finite"):
        workbench.features(clips[0], workbench.make_recipe(features=broken))


def test_a_result_with_no_figure_goes_into_a_report_as_its_table(clips):
    model = workbench.train(clips, "vehicle-kld")
    named = workbench.identify(model, clips)
    assert workbench.report_item(named).shown.rows == named.table().rows
    assert len(repr(workbench.portraits(model))) < 200


def test_the_heatmap_of_a_lone_class_shows_its_means(clips):
    portraits = workbench.portraits(workbench.train(clips[:3], "vehicle-kld"))
    [cells] = workbench.heatmap_figure(portraits).plots[0].marks
    assert cells.values[0] == pytest.approx(portraits.mixtures[0].mean)
