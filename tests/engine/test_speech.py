from dataclasses import replace

import numpy as np
import pytest
import soundfile

from workbench import curve_plot
from workbench.api import recognition, speech
from workbench.audio.labels import read_labels
from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.core.progress import Progress
from workbench.drawing.data import data_table
from workbench.engine.clips.dataset import gather, relabel, select
from workbench.engine.clips.sound import load_sound
from workbench.engine.demo import make_demo
from workbench.engine.features.frames import frame_features
from workbench.engine.recognition.recipe import load_recipe
from workbench.engine.speech.curves import feature_curves
from workbench.plots.speech import correction_plot, mismatch_figure, noise_plot

RATE_HZ = 8000


@pytest.fixture(scope="module")
def folder():
    return make_demo("voices").parent


@pytest.fixture(scope="module")
def clips(folder):
    return gather(folder / "manifest.csv")


@pytest.fixture(scope="module")
def voices(clips):
    return [clip for clip in clips if clip.label]


@pytest.fixture(scope="module")
def speaker(voices):
    recipe = load_recipe("speaker").changed({"model.backgrounds": 1})
    return recognition.train(voices, recipe, where=["condition=direct"])


@pytest.fixture(scope="module")
def detector(clips):
    return recognition.train(clips, "whisper", label="mode")


def write(path, samples, rate_hz=RATE_HZ):
    soundfile.write(path, samples, rate_hz, "FLOAT")
    return Clip(path)


def identified(model, clips):
    """The share named rightly, and whether another device was warned of."""
    warnings = []
    results = recognition.identify(model, clips, progress=Progress(warn=warnings.append))
    right = np.mean([each.best == each.clip.label for each in results])
    return right, any("another device" in text for text in warnings)


def features(samples, recipe):
    return frame_features([samples], RATE_HZ, recipe.audio, [*recipe.features.values()])[0]


@pytest.mark.parametrize("name", ["whisper", "speaker-lpc", "speaker-lpcc"])
def test_features_do_not_depend_on_gain(name):
    recipe = load_recipe(name)
    samples = np.random.default_rng(0).normal(0, 0.1, RATE_HZ).astype(np.float32)
    found = features(samples, recipe)
    assert found.shape[1] == len(recipe.front_end(RATE_HZ).names)
    assert features(samples / 50, recipe) == pytest.approx(found, abs=2e-3)


def test_rasta_removes_a_fixed_channel_that_moves_plp():
    samples = np.random.default_rng(0).normal(0, 0.1, RATE_HZ).astype(np.float32)
    coloured = np.convolve(samples, [1, -0.7], "same").astype(np.float32)
    recipe = load_recipe("whisper")
    change = np.abs(features(coloured, recipe) - features(samples, recipe)).mean(axis=0)
    assert change[0] > 0.2
    assert change[12:25].max() < 0.02


def test_every_feature_joins_every_other_and_is_finite_around_silence():
    extra = {f"features.{name}.differences": 1 for name in ("lpc", "mfcc", "lfcc")}
    recipe = load_recipe("whisper").changed(extra)
    samples = np.zeros(RATE_HZ, np.float32)
    samples[2000], samples[4000:6000] = 1, np.sin(np.arange(2000))
    found = features(samples, recipe)
    assert found.shape[1] == len(set(recipe.front_end(RATE_HZ).names))
    assert np.isfinite(found).all()


@pytest.mark.parametrize("name", ["speaker", "speaker-mfcc", "speaker-lpcc", "default"])
def test_adapting_wins_back_another_device_and_ends_the_warning(name, voices, tmp_path):
    recipe = load_recipe(name).changed({"model.backgrounds": 1} if name == "speaker" else {})
    voices = select(voices, ["mode=voiced"])
    model = recognition.train(voices, recipe, where=["condition=direct", "fold=1"])
    tested = select(voices, ["condition=phone", "fold=2"])
    unlabelled = [replace(clip, label="") for clip in select(voices, ["condition=phone"])]
    recognition.save_model(speech.adapt(model, unlabelled), tmp_path / "adapted.nwm")
    before, warned = identified(model, tested)
    after, still_warned = identified(tmp_path / "adapted.nwm", tested)
    assert warned
    assert not still_warned
    assert after >= max(before, 0.8)
    assert not identified(model, select(voices, ["condition=direct", "fold=2"]))[1]


def test_adapting_ignores_labels_and_replaces_an_earlier_adaptation(speaker, voices):
    phone = select(voices, ["condition=phone"])
    once = speech.adapt(speaker, phone)
    first = speech.adapt(speaker, select(voices, ["condition=direct"]))
    again = speech.adapt(first, [replace(clip, label="wrong") for clip in phone])
    assert (again.id, again.notes) == (once.id, once.notes)
    assert np.abs(correction_plot(first).marks[0].y).max() < 0.01


def test_adapting_goes_on_past_a_bad_file_and_says_when_there_are_few(speaker, voices, tmp_path):
    silent, warnings = write(tmp_path / "dead.wav", np.zeros(RATE_HZ)), []
    speech.adapt(speaker, [silent, *voices[:3]], progress=Progress(warn=warnings.append))
    assert "dead.wav: is silent" in warnings[0]
    assert "20 or more" in warnings[1]
    with pytest.raises(InputError, match="is silent"):
        speech.adapt(speaker, [silent])


def test_the_conversation_is_cut_into_its_turns_and_named(folder, detector, speaker, tmp_path):
    result = speech.segments(detector, folder / "synthetic conversation.wav", name_with=speaker)
    speech.save_segments(result, tmp_path / "found.txt")
    found = [each for each in read_labels(tmp_path / "found.txt") if each.label != "noise"]
    turns = read_labels(folder / "synthetic conversation.txt")
    assert [each.label for each in found] == [turn.label for turn in turns]
    for each, turn in zip(found, turns, strict=True):
        assert (each.start_s, each.end_s) == pytest.approx((turn.start_s, turn.end_s), abs=0.4)


def test_digital_silence_has_no_segment_and_times_are_the_files(detector, voices, tmp_path):
    take = soundfile.read(voices[0].path)[0]
    clip = write(tmp_path / "late.wav", np.concatenate([np.zeros(4 * RATE_HZ), take]))
    [segment] = speech.segments(detector, replace(clip, start_s=1.0)).segments
    assert segment.clip.label == "voiced"
    assert (segment.start_s, segment.end_s) == pytest.approx((4, 6.5), abs=0.35)


def test_a_mismatch_cell_is_what_training_and_adapting_by_hand_give(voices):
    study = speech.mismatch_study(voices, "speaker-mfcc", where=["fold=1"], test_where=["fold=2"])
    model = recognition.train(voices, "speaker-mfcc", where=["fold=1", "condition=direct"])
    adapted = speech.adapt(model, voices, where=["fold=1", "condition=phone"])
    tested = select(voices, ["fold=2", "condition=phone"])
    [cell] = [c for c in study.cells if (c.trained, c.tested) == ("direct", "phone")]
    assert cell.plain.accuracy == pytest.approx(identified(model, tested)[0])
    assert cell.adapted.accuracy == pytest.approx(identified(adapted, tested)[0])
    before, after = (plot.marks[0] for plot in mismatch_figure(study).plots)
    assert before.values[0, 1] == 100 * cell.plain.accuracy < after.values[0, 1]
    assert set(before.clips[0][1]) == set(tested)
    assert before.clips[0][1][0] == cell.plain.tested[cell.plain.wrong[0]]


def test_testing_on_few_frames_is_harder(voices):
    whole, short = (speech.mismatch_study(voices, "speaker-mfcc", test_frames=n) for n in (None, 5))
    assert short.cells[0].plain.accuracy < whole.cells[0].plain.accuracy - 0.2


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        (lambda c: replace(c, condition="direct"), "Add takes from a second device"),
        (lambda c: replace(c, label="one"), "Add labelled takes of a second"),
        (lambda c: replace(c, group=c.label, fold=""), "Add a second take"),
        (lambda c: replace(c, label=c.label + c.condition), "same classes in each condition"),
    ],
)
def test_a_mismatch_study_says_what_to_add(voices, change, remedy):
    with pytest.raises(InputError, match=remedy):
        speech.mismatch_study([change(clip) for clip in voices[:24]], "speaker-mfcc")


def test_noise_raises_the_error_and_each_point_leads_to_its_mix(folder, clips):
    takes = relabel(select(clips, ["condition=direct"]), "mode")
    babble = folder / "synthetic babble.wav"
    study = speech.noise_study(takes, babble, snrs_db=[-10, 30], each_feature=True)
    points = {(point.system, point.snr_db): point for point in study.points}
    assert points["whisper", 30].tally.accuracy > 0.9 > 0.5 > points["whisper", -10].tally.accuracy
    assert len(points) == 15
    assert len(data_table(noise_plot(study)).rows) >= 15

    alone = load_recipe("whisper")
    alone = replace(alone, features={"entropy": alone.features["entropy"]})
    expected = recognition.evaluate(takes, alone).accuracy
    assert points["whisper: entropy alone", None].tally.accuracy == pytest.approx(expected)

    point = points["whisper", -10]
    clean, mix = (load_sound(c).samples for c in (point.tally.clips[0], point.sound))
    assert 10 * np.log10(clean.var() / (mix - clean).var()) == pytest.approx(-10, abs=0.05)


def test_a_silent_or_brief_noise_and_impossible_levels_are_refused(voices, tmp_path):
    with pytest.raises(InputError, match="Choose a recording of noise"):
        speech.noise_study(voices, write(tmp_path / "dead.wav", np.zeros(RATE_HZ)))
    with pytest.raises(InputError, match="too short"):
        speech.noise_study(voices, replace(voices[0], end_s=0.01))
    with pytest.raises(InputError, match="from -100 up to 100"):
        speech.noise_study(voices, voices[0], snrs_db=[float("nan")])


def test_curves_follow_a_change_from_a_hum_to_hiss_and_break_at_silence(tmp_path):
    hiss = np.random.default_rng(0).normal(0, 0.1, 240_000)
    hum = np.sin(2 * np.pi * 200 * np.arange(240_000) / 48_000) + hiss / 100
    clip = write(tmp_path / "change.wav", np.concatenate([hum, 0 * hum, hiss]), 48_000)

    def by_part(plot):
        line = plot.marks[0]
        return [np.mean(line.y[np.abs(line.x - middle) < 2.4]) for middle in (2.5, 7.5, 12.5)]

    for curve, of_white_noise in {
        "tilt": 0.0,
        "flatness": -2.5,
        "energy-ratio": 10 * np.log10(6200 / 1000),
        "entropy": np.log(1800 / 31.25) - 1 + np.euler_gamma,
    }.items():
        low, silent, high = by_part(curve_plot(clip, curve))
        assert high == pytest.approx(of_white_noise, abs=0.4)
        assert low < high - 1.5
        assert np.isnan(silent)


def test_the_heatmap_shows_the_models_own_features(speaker, voices):
    default, own = (curve_plot(voices[0], "features", model) for model in (None, speaker))
    assert (default.y.categories[0], len(default.marks[0].values)) == ("p1", 29)
    assert (own.y.categories[0], len(own.marks[0].values)) == ("c1", 53)
    assert own.marks[0].x == pytest.approx((0, 2.5), abs=0.03)
    saved = [row[-1] for row in data_table(own).rows]
    assert saved == feature_curves(voices[0], speaker).values.T.ravel().tolist()


def test_a_sample_of_many_recordings_is_enough_to_adapt(speaker, voices, monkeypatch):
    phone = select(voices, ["condition=phone"])
    monkeypatch.setattr("workbench.engine.recognition.adapt.MOST_RECORDINGS", len(phone) // 2)
    adapted = speech.adapt(speaker, phone)
    assert f"from {len(phone) // 2} of" in adapted.notes[-1]
    assert identified(adapted, phone)[0] > 0.9 > identified(speaker, phone)[0]
