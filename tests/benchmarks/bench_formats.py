"""Reading recordings and tables, beside the usual libraries. All the files are synthetic."""

import tempfile
from pathlib import Path

import numpy as np
import pyuff
import soundfile

from tests.benchmarks.timing import Result, best_time
from workbench.audio.formats import open_recording
from workbench.core.delimited import read_table


def read_all(path):
    with open_recording(path) as recording:
        return sum(len(block) for block in recording.blocks())


def read_with_soundfile(path):
    return sum(len(block) for block in soundfile.blocks(path, 1 << 16, dtype="float32"))


def read_afresh(path):
    path.touch()  # so that the cache does not know it
    return read_all(path)


def sound_files(folder, noise):
    for name, what, samples, subtype in [
        ("long.wav", "WAV, 1 min, 8 channels, 24 bit", np.tile(noise[:, None], 8), "PCM_24"),
        ("short.wav", "WAV, 1 s", noise[:48000], "PCM_16"),
        ("short.flac", "FLAC, 1 s", noise[:48000], "PCM_16"),
    ]:
        soundfile.write(path := folder / name, samples, 48000, subtype)
        ours = best_time(lambda path=path: read_all(path)) * 1000
        theirs = best_time(lambda path=path: read_with_soundfile(path)) * 1000
        yield Result(what, ours, "ms", rival="soundfile", rival_value=theirs)


def universal_file(folder, noise):
    fields = {"func_type": 1, "rsp_node": 1, "rsp_dir": 3, "ref_node": 0, "ref_dir": 0}
    fields |= {"abscissa_spacing": 1, "abscissa_spec_data_type": 17}
    fields |= {"ordinate_spec_data_type": 12, "orddenom_spec_data_type": 0}
    record = pyuff.prepare_58(data=noise, x=np.arange(len(noise)) / 48000, **fields)
    path = folder / "a.uff"
    pyuff.UFF(str(path)).write_sets([record], "add")
    theirs = best_time(lambda: pyuff.UFF(str(path)).read_sets(), 3)
    ours = best_time(lambda: read_afresh(path), 3)
    yield Result("UFF 58, 1 min, first open", ours, rival="pyuff", rival_value=theirs)
    ours = best_time(lambda: read_all(path))
    yield Result("UFF 58, 1 min, later opens", ours, rival="pyuff", rival_value=theirs)


def score_list(folder, noise):
    path = folder / "scores.csv"
    path.write_text("label,score\n" + "".join(f"{n % 2},{x:.6f}\n" for n, x in enumerate(noise)))

    def read():
        sheet = read_table(path, ["label", "score"])
        return sheet.numbers("label"), sheet.numbers("score")

    theirs = best_time(lambda: np.loadtxt(path, delimiter=",", skiprows=1), 3)
    yield Result("Score list, 1,000,000 rows", best_time(read, 3), "s", "", "numpy.loadtxt", theirs)


def run():
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 60 * 48000)
    with tempfile.TemporaryDirectory() as folder:
        yield from sound_files(Path(folder), noise)
        yield from universal_file(Path(folder), noise)
        yield from score_list(Path(folder), noise[:1_000_000])
