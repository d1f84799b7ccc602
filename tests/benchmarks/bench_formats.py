"""Reading recordings and tables, beside the usual libraries. All the files are synthetic."""

import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pyuff
import soundfile

from tests.benchmarks.timing import Result, best_time
from workbench.audio.formats import open_recording
from workbench.engine.evaluate.score_list import read_score_list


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
    """The whole job, with the sorting of the scores, against loadtxt's reading alone. CPU time."""
    path = folder / "scores.csv"
    truths = np.random.default_rng(1).integers(0, 2, len(noise)).tolist()
    for what, labels, form, kind in [
        ("6 decimals", "01", ".6f", "f8"),
        ("all digits", "01", "", "f8"),
        ("target or nontarget", ("nontarget", "target"), ".6f", "U9"),
    ]:
        rows = (
            f"{labels[n]},{x + n:{form}}\n" for n, x in zip(truths, noise.tolist(), strict=True)
        )
        path.write_text("label,score\n" + "".join(rows))
        ours, theirs = (
            min(timeit.repeat(read, timer=time.process_time, repeat=5, number=1))
            for read in (
                partial(read_score_list, path),
                partial(np.loadtxt, path, f"{kind},f8", delimiter=",", skiprows=1),
            )
        )
        yield Result(f"Score list, 1,000,000 rows, {what}", ours, "s", "", "numpy.loadtxt", theirs)


def run():
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 60 * 48000)
    with tempfile.TemporaryDirectory() as folder:
        yield from sound_files(Path(folder), noise)
        yield from universal_file(Path(folder), noise)
        yield from score_list(Path(folder), noise[:1_000_000])
