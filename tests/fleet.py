"""A small synthetic fleet for tests."""

import numpy as np

from workbench.core.clip import Clip
from workbench.engine.demo.fleet import RATE_HZ, Vehicle, record
from workbench.engine.demo.synthesis import write_manifest, write_take

CONDITIONS = ("ACWC", "IDL", "NAWO")
LEGS = ((0, "IDL", 3), (0, "ACWC", 4), (2, "ACWC", 4), (2, "IDL", 3))


def make_fleet(folder, vehicles=4, takes=3, seconds=1.2):
    """Write the takes and `manifest.csv`, and return their clips."""
    clips = []
    for vehicle in map(Vehicle, range(vehicles)):
        for condition in CONDITIONS:
            for take in range(takes):
                path = folder / f"{vehicle.name} {condition} {take}.wav"
                write_take(path, record(vehicle, condition, seconds, len(clips)), RATE_HZ)
                clips.append(Clip(path, path.name, vehicle.name, condition=condition))
    write_manifest(
        folder, [{k: c.column(k) for k in ("file", "label", "condition")} for c in clips]
    )
    return clips


def make_journey(folder):
    """One recording of LEGS, with a second of digital silence before the last."""
    legs = [record(Vehicle(v), c, s, 1000 + n) for n, (v, c, s) in enumerate(LEGS)]
    legs.insert(-1, np.zeros(RATE_HZ))
    write_take(folder / "journey.wav", np.concatenate(legs), RATE_HZ)
    return Clip(folder / "journey.wav", "journey.wav")
