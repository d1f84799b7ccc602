"""Units as files spell them, and the reference of a level in each (ISO 1683)."""

import math
import re
from dataclasses import dataclass

STANDARD_GRAVITY = 9.80665  # m/s²
SECONDS = {"s": 1.0, "sec": 1.0, "second": 1.0, "seconds": 1.0, "min": 60.0, "ms": 1e-3}
SECONDS |= {"us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9}


@dataclass(frozen=True)
class Reference:
    """What 0 dB is: `value` in the channel's own unit, and `text` as a reader knows it."""

    value: float
    text: str
    quantity: str

    @property
    def level_unit(self) -> str:
        """The unit of a level, such as `dB re 20 µPa` or `dBFS`."""
        return "dBFS" if self.text == "FS" else f"dB re {self.text}"

    @property
    def is_voltage(self) -> bool:
        return self.quantity == "Voltage"

    @property
    def is_calibrated(self) -> bool:
        """Whether it is of what a sensor measures, and not of its signal."""
        return bool(self.quantity) and not self.is_voltage

    @property
    def offset_db(self) -> float:
        """What to add to 10 log10 of a mean square to get its level."""
        return -20 * math.log10(self.value)


# Each quantity's reference in SI units and in words, and the size of each of its units.
_QUANTITIES = {
    "Sound pressure": (20e-6, "20 µPa", {"Pa": 1.0, "mPa": 1e-3, "µPa": 1e-6, "kPa": 1e3}),
    "Acceleration": (1e-6, "1 µm/s²", {"m/s²": 1.0, "mm/s²": 1e-3, "g": STANDARD_GRAVITY}),
    "Velocity": (1e-9, "1 nm/s", {"m/s": 1.0, "mm/s": 1e-3, "µm/s": 1e-6, "in/s": 0.0254}),
    "Displacement": (1e-12, "1 pm", {"m": 1.0, "mm": 1e-3, "µm": 1e-6}),
    "Force": (1e-6, "1 µN", {"N": 1.0, "kN": 1e3}),
    "Voltage": (1.0, "1 V", {"V": 1.0, "mV": 1e-3}),
}
_REFERENCES = {"FS": Reference(1.0, "FS", "")} | {
    unit: Reference(value / size, text, quantity)
    for quantity, (value, text, sizes) in _QUANTITIES.items()
    for unit, size in sizes.items()
}
_SPELLINGS = {
    "": ("none", "-", "unitless"),
    "FS": ("fs", "fullscale"),
    "Pa": ("pa", "pascal", "pascals", "n/m²"),
    "m/s²": ("m/s²", "m/s/s", "m/sec²", "ms-2", "m.s-2"),
    "mm/s²": ("mm/s²",),
    "g": ("g", "gn", "g's"),
    "m/s": ("m/s", "m/sec"),
    "V": ("v", "volt", "volts"),
    "N": ("n", "newton", "newtons"),
}
_DECIBELS = re.compile(r"dB ?\(?([ACZ]|FS|SPL|re .*)?\)?", re.IGNORECASE)
_STANDARD = {spelling: unit for unit, each in _SPELLINGS.items() for spelling in each}


def standard_unit(unit: str) -> str:
    """Our spelling of a unit: `m/s^2` gives `m/s²` and `Volts` gives `V`. Others are kept."""
    unit = re.sub("^[uμ](?=Pa|m)", "µ", unit.strip())
    key = re.sub(r"(?<=[a-z])(\^|\*\*)?2$", "²", unit.lower().replace(" ", ""))
    return _STANDARD.get(key, unit)


def is_known_unit(unit: str) -> bool:
    """Whether the unit has a standard reference."""
    return standard_unit(unit) in _REFERENCES


def is_unit(text: str) -> bool:
    """Whether a cell, perhaps in brackets, is a unit that a table of measurements would have."""
    text = text.strip("[]() ")
    others = (*SECONDS, "hz", "khz", "rpm", "km/h", "%")
    return is_known_unit(text) or text.lower() in others or bool(_DECIBELS.fullmatch(text))


def reference(unit: str) -> Reference:
    """The reference of levels in this unit: the standard one, or else 1 of the unit."""
    unit = standard_unit(unit)
    return _REFERENCES.get(unit) or Reference(1.0, f"1 {unit}".strip(), "")
