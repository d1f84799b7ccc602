"""The recipe `pretrained`, with the real weights of the smaller encoder."""

from dataclasses import replace

import librosa
import numpy as np
import pytest
from click.testing import CliRunner

import workbench
from tests.synthetic import RATE_HZ, band_noise
from workbench import Cancelled, InputError, Progress
from workbench.cli import main
from workbench.dsp import encoder
from workbench.engine.methods import weights
from workbench.engine.recognition.stored import checked
from workbench.models.ensemble import Member
from workbench.models.nearness import Nearness
from workbench.models.probe import Probe

TIME_S = np.arange(8000) / 16000
CHIRP = (np.sin(2 * np.pi * (200 * TIME_S + 6000 * TIME_S**2)) * np.exp(-4 * TIME_S)).astype("f4")
# Every 96th value of frame 10 in each layer, from WhisperModel of transformers 5.27.1.
CHIRP_LAYERS = [
    [-0.1679, 0.4001, -0.1542, -0.0016],
    [0.7004, 0.9454, 1.3192, 0.8299],
    [0.1058, 0.6513, 1.0662, 0.8286],
    [-0.1870, 0.0702, 0.7303, 0.4450],
    [-0.9241, -1.2307, 0.2394, 0.6974],
]
SMALL = {"model.encoder": "whisper-tiny", "model.layers": 1}


def sound(hz, seed, seconds=0.2):
    return workbench.from_array(band_noise(hz, seed, seconds), RATE_HZ, label=hz)


@pytest.fixture(scope="module")
def fetched():
    """The progress that the download reported."""
    steps = []
    progress = Progress(lambda fraction, _: steps.append(fraction))
    try:
        path = workbench.fetch_weights("whisper-tiny", progress=progress)
    except InputError as error:
        if "Connect" not in type(error.__cause__).__name__:
            raise
        pytest.skip("needs a connection to Hugging Face")
    yield steps
    path.unlink()


@pytest.fixture(scope="module")
def model(fetched):
    recipe = workbench.load_recipe("pretrained").changed(SMALL)
    return workbench.train([sound(hz, seed) for hz in (600, 1800) for seed in range(5)], recipe)


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """Another user, who has no weights and must not download any."""
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(weights, "_downloaded", lambda _: pytest.fail("It downloaded."))


def test_the_input_is_librosas_log_mel_spectrogram():
    power = librosa.feature.melspectrogram(
        y=CHIRP, sr=16000, n_fft=400, hop_length=160, n_mels=80, pad_mode="reflect"
    )
    wanted = librosa.power_to_db(power[:, :-1].T, top_db=80) / 40 + 1
    np.testing.assert_allclose(encoder.log_mel(CHIRP), wanted, atol=1e-3)


def test_the_layers_are_those_of_transformers(fetched):
    found = encoder.layers(encoder.log_mel(CHIRP), weights.load_weights("whisper-tiny", 4))
    np.testing.assert_allclose([each[10, ::96] for each in found], CHIRP_LAYERS, atol=0.01)
    assert len(fetched) > 100 and fetched == sorted(fetched) and fetched[-1] > 0.99


def test_gain_changes_no_statistic(fetched):
    one_layer = weights.load_weights("whisper-tiny", 1)
    loud, quiet = (
        encoder.layer_statistics(CHIRP[None] * gain, one_layer, 1) for gain in (30, 1e-5)
    )
    assert loud.shape == (1, 2, 2, 384)
    np.testing.assert_allclose(loud, quiet, atol=1e-3)


def test_a_saved_model_names_sounds_and_rejects_strangers(model, tmp_path):
    workbench.save_model(model, tmp_path / "a.nwm")
    stranger = workbench.from_array(CHIRP.repeat(RATE_HZ // 16000), RATE_HZ)
    results = workbench.identify(tmp_path / "a.nwm", [sound(600, 9), sound(1800, 9), stranger])
    assert [each.label for each in results] == ["600", "1800", None]
    assert workbench.identify(model, sound(600, 9, 0.006))[0].error is None
    nearest = workbench.explain(model, sound(1800, 8, 0.05)).neighbours[0]
    assert nearest.clip.label == "1800"


def test_more_like_this_uses_the_models_encoder(model):
    takes = [sound(1800, 11), sound(600, 12)]
    with_it, without = (
        workbench.find_similar(sound(600, 10), takes, model=m) for m in (model, None)
    )
    assert with_it[0].clip.label == without[0].clip.label == "600"
    assert with_it[0].similarity != pytest.approx(without[0].similarity, abs=1e-3)


def test_nearness_is_one_for_usual_sounds_and_falls_with_distance():
    points = np.random.default_rng(0).normal(0, 0.3, (60, 10)) + np.eye(10)[np.arange(60) % 2] * 2
    member = Member(np.zeros(10), np.ones(10), np.eye(10), 0, points, np.arange(60), np.zeros(0))
    nearness = Nearness.fit(member, np.arange(60) % 2, np.arange(60))
    new = np.random.default_rng(1).normal(0, 0.3, (400, 10)) + 2 * np.eye(10)[0]
    own, other = nearness(member.likeness(new), 2).T
    assert np.mean(own >= 1) == pytest.approx(0.8, abs=0.12) and other.max() < 0.5


def test_a_model_of_other_weights_is_refused(model):
    with pytest.raises(InputError, match="other weights"):
        checked(replace(model, arrays=model.arrays | {"encoder.sha256": np.array("0" * 64)}))


def test_without_the_weights_a_model_opens_and_says_how_to_get_them(model, elsewhere, tmp_path):
    workbench.save_model(model, tmp_path / "a.nwm")
    opened = workbench.load_model(tmp_path / "a.nwm")
    (result,) = workbench.identify(opened, sound(600, 20))
    assert result.label is None and "151 MB" in result.error
    assert "workbench weights --encoder whisper-tiny" in result.error


def test_without_the_extra_the_message_names_it(elsewhere, monkeypatch):
    monkeypatch.setitem(weights.sys.modules, "safetensors", None)
    with pytest.raises(InputError, match=r'pip install "\.\[pretrained\]"'):
        workbench.train([sound(600, 21), sound(1800, 21)], "pretrained")


def test_weights_come_from_a_folder_if_they_are_the_published_file(
    elsewhere, tmp_path, monkeypatch
):
    from safetensors.numpy import save_file

    def run():
        return CliRunner().invoke(main, ["weights", "--folder", str(tmp_path)])

    assert "cannot be read" in run().output
    tensors = {"model.encoder.conv1.bias": np.ones(3, "f4"), "model.decoder.x": np.ones(2, "f4")}
    save_file(tensors, path := tmp_path / "model.safetensors")
    assert "SHA-256 differs" in run().output and not weights.is_fetched("whisper-base")
    digest = weights.hashlib.sha256(path.read_bytes()).hexdigest()
    row = weights.ENCODERS["whisper-base"]._replace(sha256=digest)
    monkeypatch.setitem(weights.ENCODERS, "whisper-base", row)
    with pytest.raises(Cancelled):
        workbench.fetch_weights(folder=tmp_path, progress=Progress(is_cancelled=lambda: True))
    assert not [*(tmp_path / "home/data/encoders").iterdir()]
    assert run().exit_code == 0
    assert [*weights.load_weights("whisper-base", 6)] == ["conv1.bias"]


def test_the_probe_is_scikit_learns_kernel_ridge():
    from sklearn.kernel_ridge import KernelRidge
    from sklearn.preprocessing import StandardScaler

    labels = np.arange(60) % 3
    vectors = (np.random.default_rng(0).normal(size=(60, 30)) + np.eye(30)[labels] * 3).astype("f4")
    probe = Probe.fit(vectors[:45], labels[:45], np.arange(45))
    points = StandardScaler().fit(vectors[:45]).transform(vectors)
    wanted = KernelRidge(0.05, kernel="rbf", gamma=0.49 / 30).fit(
        points[:45], np.eye(3)[labels[:45]]
    )
    np.testing.assert_allclose(probe.predict(vectors[45:]), wanted.predict(points[45:]), atol=3e-3)
