"""Small synthetic files, under the names that the manual's examples use."""

import msgspec
import numpy as np

import workbench
from tests import engines
from tests.fleet import make_fleet, make_journey
from tests.kept import keep
from tests.parts import RATE, good_parts, hiss, knock, mixed, part, save
from tests.rattles import fault, rumble
from workbench.engine.demo import fleet, voices
from workbench.engine.demo.synthesis import write_manifest
from workbench.project.library import Change
from workbench.project.store import Store
from workbench.report.stored import INDEX, Index, packed


def make_files(folder):
    make_door(folder)
    make_engine(folder)
    make_line(folder)
    make_rig(folder)
    make_vehicles(folder)
    make_voices(folder)


def make_project(path, data, items=()):
    entries, blobs = packed(items)
    with Store(path, create=True) as store:
        store.apply(Change({}, dict(enumerate(workbench.gather(data), 1))))
        store.put({INDEX: msgspec.to_builtins(Index(entries=tuple(entries))), **blobs})


def make_door(folder):
    for kind in ("rattle", "squeak"):
        for seed in range(5):
            save(folder / "takes" / kind / f"{kind}-{seed}.wav", fault(kind, seed))
    save(folder / "new-takes" / "door.wav", fault("rattle", 9))
    save(folder / "road-noise" / "road.wav", 0.02 * rumble(1))
    faults = {1: fault("rattle", 10, seconds=0.3), 3: fault("squeak", 10, seconds=0.3)}
    save(folder / "drive.wav", np.column_stack([mixed(hiss(5), faults), hiss(5, 1)]))
    save(folder / "before.wav", mixed(hiss(1.5), {0.5: fault("squeak", 11)}))
    save(folder / "after.wav", hiss(1.5, 1))
    save(folder / "calibrator.wav", 0.07 * np.sin(2 * np.pi * 1000 * np.arange(2 * RATE) / RATE))
    workbench.save_model(workbench.train(folder / "takes"), folder / "faults.nwm")
    make_project(folder / "door.nwp", folder / "takes", [workbench.Item("Summary", "It rattles.")])


def make_engine(folder):
    pulses = 0.5 * engines.tacho_pulses(engines.RUN_UP, 8000, 2)
    sound = 0.1 * engines.engine_sound(engines.RUN_UP, 8000, snr_db=6)
    save(folder / "phone.wav", sound, 8000)
    for name, gain in (("run-up", 1), ("mended", 0.5)):
        save(folder / f"{name}.wav", np.column_stack([gain * sound, pulses]), 8000)
    (folder / "car.toml").write_text(
        '[[channel]]\nnumber = 2\nrole = "tacho"\npulses_per_rev = 2\n'
    )


def make_line(folder):
    good_parts(folder / "good-parts")
    for seed in range(3):
        save(folder / "shift" / f"part-{seed}.wav", part(100 + seed))
    save(folder / "shift" / "knocks.wav", mixed(part(99), {0.5: knock()}))
    workbench.save_model(workbench.train(folder / "good-parts", "good-only"), folder / "motor.nwm")


def make_rig(folder):
    for seed, name in enumerate(("empty-rig", "D-1041")):
        save(folder / f"{name}.wav", 0.005 * hiss(3, seed), subtype="FLOAT")


def make_vehicles(folder):
    make_fleet(folder / "fleet", vehicles=3, seconds=1.0)
    make_journey(folder)
    save(folder / "parked.wav", fleet.record(fleet.Vehicle(2), "IDL", 1.0, 99), fleet.RATE_HZ)
    make_project(folder / "fleet.nwp", folder / "fleet" / "manifest.csv")
    with Store(folder / "fleet.nwp") as store:
        for name, recipe in (("Euclidean", "vehicle-euc"), ("KL", "vehicle-kld")):
            keep(store, name, workbench.evaluate(store.path, recipe))


def make_voices(folder):
    rng, rows = np.random.default_rng(0), []

    def talk(speaker, mode):
        return 0.05 * voices.speech(voices.make_voice(speaker), mode, 1.0, rng)

    for speaker in range(2):
        for take, mode in enumerate(("voiced", "whisper") * 2):
            sound, group = talk(speaker, mode), f"{speaker}-{take}"
            phone = 0.05 * voices.through_phone(20 * sound, rng)
            for condition, heard in {"direct": sound, "phone": phone}.items():
                file = f"{condition}/{group}.wav"
                save(folder / "voices" / file, heard, voices.RATE_HZ)
                row = {"file": file, "label": f"speaker {speaker}", "mode": mode, "group": group}
                rows.append(row | {"condition": condition, "fold": str(1 + take // 2)})
    write_manifest(folder / "voices", rows)
    turns = [talk(0, "voiced"), talk(0, "voiced"), talk(1, "whisper"), talk(1, "whisper")]
    save(folder / "talk.wav", np.concatenate(turns), voices.RATE_HZ)
    save(folder / "babble.wav", 0.05 * voices.babble(2, rng), voices.RATE_HZ)
