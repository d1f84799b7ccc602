"""Seeded damage to good files. `python -m tests.benchmarks damage` does more than the tests."""

import gzip
import random
import time

import numpy as np
import pyuff
import soundfile
from scipy.io import savemat

from workbench.audio.formats import is_recording, open_recording
from workbench.audio.labels import LABEL_FORMATS, Region, read_labels, write_labels
from workbench.core.delimited import read_table
from workbench.core.errors import InputError

PIECES = [b"\xff" * 4, bytes(4), b"\xff\xff\xff\x7f", b"9" * 30, b"1e999", b"nan", b"-1", b"58b"]
PIECES += [b'"', b",", b";", b"\t", b"\n", b"\\", b" " * 300, b"data", b"sep=", b"\xc2\xb2", b":"]


def read_recording(path):
    is_recording(path)
    with open_recording(path, 8000) as recording:
        info = recording.info
        assert sum(len(block) for block in recording.blocks()) == info.frames > 0


def read_manifest(path):
    sheet = read_table(path, ["file"], headless=True)
    assert len(sheet.texts("file")) == len(sheet.seconds(1)) == len(sheet)


def seeds(folder):
    """Good files, each with the function that reads it."""
    x = np.random.default_rng(0).uniform(-1, 1, (60, 2))
    for name, form, subtype in [("a.wav", "WAVEX", "PCM_24"), ("b.wav", "RF64", "FLOAT")]:
        soundfile.write(folder / name, x, 8000, subtype, format=form)
    with (folder / "a.wav").open("ab") as file:
        file.write(
            b"bext\x14\0\0\0000dBFS = 128.1 dBSPL iXML\x1e\0\0\0<TRACK><NAME>Mic</NAME></TRACK>"
        )
    with (folder / "b.wav").open("ab") as file:
        file.write(b"LEA \x1f\0\0\0le00\x17\0\0\0\0\0\x80?\1\0a\2\0Pa")
    for binary in (0, 1):
        fields = {"func_type": 1, "rsp_node": 1, "rsp_dir": 3, "ref_node": 0, "ref_dir": 0}
        fields |= {"abscissa_spacing": 1, "abscissa_spec_data_type": 17, "binary": binary}
        fields |= {"ordinate_spec_data_type": 12, "orddenom_spec_data_type": 0}
        record = pyuff.prepare_58(data=x[:, 0], x=np.arange(60) / 8000, **fields)
        pyuff.UFF(str(folder / f"{binary}.uff")).write_sets([record], "add")
    for name, packed in [("a.mat", False), ("b.mat", True)]:
        savemat(folder / name, {"y": x[:5], "run": {"fs": 8, "unit": "Pa"}}, do_compression=packed)
    text = "Fs = 8000\nt;Mic\nms;Pa\n" + "".join(
        f"{n / 8};{a:.3f}\n" for n, a in enumerate(x[:9, 0])
    )
    (folder / "a.csv").write_text(text)
    (folder / "a.csv.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
    found = [(path, read_recording) for path in sorted(folder.iterdir())]
    for _, suffix in LABEL_FORMATS.values():
        write_labels(folder / f"l{suffix}", [Region(0, 1.5, "a", 10, 90), Region(2, 2, 'b"')])
        found.append((folder / f"l{suffix}", read_labels))
    (folder / "m.csv").write_text('file,start_s\n"a,b.wav",1.5\nc.wav,0:02\n')
    return [*found, (folder / "m.csv", read_manifest)]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(len(data), rng.choice([100, 10**9])) + 1)
        piece = rng.choice([*PIECES, rng.randbytes(1), rng.randbytes(1), b""])
        data[at : at + rng.choice([0, len(piece), len(piece), 20, len(data)])] = piece
    return data


def fuzz(found, rounds, damage=mutated, names_file=True):
    """Read damaged copies. Anything but a result or a one-line InputError is raised.

    Gives the number that were refused, and the longest processor time.
    """
    refused, slowest_s = 0, 0.0
    for path, read in found:
        rng, good = random.Random(path.name), path.read_bytes()
        read(path)
        for _ in range(rounds):
            path.write_bytes(damage(good, rng))
            start_s = time.process_time()
            try:
                read(path)
            except InputError as error:
                assert str(error).startswith(str(path) * names_file) and "\n" not in str(error)
                refused += 1
            slowest_s = max(slowest_s, time.process_time() - start_s)
        path.write_bytes(good)
    return refused, slowest_s
