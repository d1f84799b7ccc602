"""Typed values as JSON and arrays."""

import io
import json
import random
from dataclasses import dataclass, make_dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest

from workbench import ChannelSetup, Clip, Sensor, Setup, SignalSettings
from workbench.core.codec import Codec, Damaged, Outdated


class Side(Enum):
    LEFT = "left"


class Place(NamedTuple):
    x_m: float
    side: Side


@dataclass(frozen=True)
class Finding:
    clips: list[Clip]
    cells: dict[tuple[int, int], Place | None]
    levels: np.ndarray
    anything: Any = None


CLIP = Clip(
    Path("/takes/Tür 异响.wav"),
    label="'; DROP",
    start_s=0.5,
    extra={"is": "array"},
    sensors=(Sensor("1", "Pa", 20.0),),
    setup=Setup((ChannelSetup(1, "Near", position_m=(0.0, 0.3, 0.9)),)),
    signals=SignalSettings(log=Path("/takes/log.csv")),
)
FINDING = Finding(
    [CLIP] * 500,
    {(0, 1): Place(0.1 + 0.2, Side.LEFT), (1, 1): None},
    np.array([[np.nan, -np.inf, 1 / 3]], np.float32),
    ({"is": "Place"}, frozenset({2}), np.float64(2.5), float("inf")),
)


def test_a_value_comes_back_equal_and_a_repeated_clip_is_stored_once():
    content = Codec([Finding]).to_bytes(FINDING)
    back = Codec([Finding]).from_bytes(content)
    assert replace(back, levels=0) == replace(FINDING, levels=0)
    assert (type(back.cells[0, 1]), back.levels.tobytes()) == (Place, FINDING.levels.tobytes())
    assert content.count(b"DROP") == 1
    assert Codec([Finding]).to_bytes(back) == content


@pytest.mark.parametrize("name", ["Popen", "os.system", "builtins.eval", "Codec", "Finding"])
def test_an_archive_can_name_only_what_the_reader_asks_for(name):
    text = json.dumps({"shared": [], "value": {"is": name, "args": "true"}})
    np.savez(buffer := io.BytesIO(), json=np.frombuffer(text.encode(), np.uint8))
    with pytest.raises(Outdated):
        Codec([Place]).from_bytes(buffer.getvalue())


def test_what_could_not_be_read_back_is_not_written():
    with pytest.raises(TypeError, match="No annotation leads"):
        Codec([Clip]).to_bytes(FINDING)


def test_a_class_may_gain_a_field_with_a_default_and_any_other_change_is_noticed():
    def read(*fields):
        return Codec([make_dataclass("Level", fields)]).from_bytes(content)

    old = make_dataclass("Level", [("db", float), ("weighting", str, "A")])
    content = Codec([old]).to_bytes(old(60.0))
    new = read(("db", float), ("weighting", str, "Z"), ("peak", bool, False))
    assert vars(new) == {"db": 60.0, "weighting": "A", "peak": False}
    for fields in ([("db", float)], [("db", float), ("weighting", str), ("peak", bool)]):
        with pytest.raises(Outdated):
            read(*fields)


def test_damage_never_gives_another_value():
    codec, chance, refused = Codec([Finding]), random.Random(0), 0
    content = codec.to_bytes(replace(FINDING, clips=[CLIP]))
    for _ in range(200):
        spoilt = bytearray(content)
        spoilt[chance.randrange(len(spoilt))] ^= 1 << chance.randrange(8)
        try:
            assert codec.to_bytes(codec.from_bytes(bytes(spoilt))) == content
        except Damaged:
            refused += 1
    assert refused > 150
