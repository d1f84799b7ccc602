"""What is done with a drive, through the window, the API and the command line.

The drives are synthetic: seven microphones and an accelerometer at 48 kHz, a tacho, and a knock
each 1.2 s. `MINUTES=1,10` in the environment gives their lengths.
"""

import os

import numpy as np
import soundfile

import workbench
from tests import cabins
from tests.benchmarks.bench_features import Feature, Library, measure
from workbench.core.folders import user_folder

RATE_HZ = 48_000


def saves_report(page):
    page._write(user_folder("data") / "window.pdf")


FEATURES = (
    Feature("compare", "compare BEFORE AFTER", "Faults"),
    Feature("faults_report", "report compare BEFORE AFTER -o out.pdf", "Faults", "", saves_report),
    Feature("orders", "orders BEFORE", "Orders"),
    Feature("transfer", "plot transfer BEFORE -o out.pdf", "Transfer"),
    Feature("spectrograms", "plot spectrograms BOTH -o out.pdf", "Stacked"),
)


class Drives(Library):
    def __init__(self, minutes):
        self.size, self.name = 2000, f"Drives of {minutes} min"  # the usual limit on stalls
        self.folder = folder = user_folder("data") / f"{minutes} min"
        folder.mkdir()
        microphones_m = np.array(cabins.MOUNTS[:7]) * (2, 1.5, 1)
        times_s = np.arange(60 * minutes * RATE_HZ) / RATE_HZ
        tacho = 0.5 * (np.cumsum(45 + 15 * np.sin(times_s / 9)) / RATE_HZ % 1 < 0.2)
        self.dropped = [folder / "before.wav", folder / "after.wav"]
        for seed, (path, sources) in enumerate(zip(self.dropped, ("ABC", "BC"), strict=True)):
            drive = cabins.tiny(path, (sources * 25)[:50], 40 + seed, microphones_m, RATE_HZ)
            minute = soundfile.read(path, dtype="float32")[0][: 60 * RATE_HZ]
            with soundfile.SoundFile(path, "w", RATE_HZ, 9, "PCM_16") as file:
                for pulses in np.split(tacho, minutes):
                    file.write(np.column_stack([minute, pulses]))
        rows = (*drive.clip.setup.channels, workbench.ChannelSetup(9, "Crank", pulses_per_rev=1))
        workbench.save_setup(workbench.Setup(rows), folder / "setup.toml")
        lists = {"BEFORE": ["before"], "AFTER": ["after"], "BOTH": ["before", "after"]}
        self.files = {word: folder / f"{word}-list.csv" for word in lists}
        for word, names in lists.items():
            lines = ["file,setup", *(f"{name}.wav,setup.toml" for name in names)]
            self.files[word].write_text("\n".join(lines))


def run():
    for minutes in os.environ.get("MINUTES", "1,10").split(","):
        yield from measure(Drives(int(minutes)), FEATURES)
