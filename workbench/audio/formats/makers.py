"""Where makers' exports keep a signal's rate, unit and name. A new layout is a new row.

A MAT file's variables go by their dotted names. In a text file a column is `NUMBER.HEADING`, the
cell under a heading is `HEADING.below`, and a cell of a line above the table is `FIRST.NUMBER`,
all in lower case.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.audio.formats import rates
from workbench.core.cells import parse_number
from workbench.core.units import SECONDS


@dataclass(frozen=True)
class Layout:
    """`values` matches a signal's name. The rest are names, which may use its groups."""

    maker: str
    values: str
    rate: str = ""
    step: str = ""
    times: str = ""
    axis: str = ""  # the unit of the step
    unit: str = ""
    factor: str = ""  # from the stored values to the unit
    name: str = ""
    fixed_unit: str = ""
    starts: str = ""  # the first words of a text file whose header line has `heading`
    heading: str = ""


LAYOUTS = (
    Layout(
        "Testlab",
        r"(.+)\.y_values\.values",
        step=r"\1.x_values.increment",
        axis=r"\1.x_values.quantity.label",
        unit=r"\1.y_values.quantity.label",
        factor=r"\1.y_values.quantity.unit_transformation.factor",
        name=r"\1.function_record.name",
    ),
    Layout(
        "PULSE",
        r"(Channel_\d+)_Data",
        rate="File_Header.SampleFrequency",
        unit=r"\1_Header.Unit",
        name=r"\1_Header.SignalName",
    ),
    Layout("Dewesoft", r"(Data\d+)_(.+)", times=r"\1_time_\2"),
    Layout("PicoScope", "[A-H]", step="Tinterval", fixed_unit="V"),
    Layout("Rigol", r"\d+\.(ch\d|math)", step="increment.below", unit=r"\1.below"),
    Layout(
        "LabVIEW",
        r"(\d+)\..*",
        step=r"delta_x.\1",
        axis=r"x_dimension.\1",
        unit=r"y_unit_label.\1",
        starts="LabVIEW Measurement",
        heading="X_Value",
    ),
)


@dataclass(frozen=True)
class Stated:
    """What a file says of one signal."""

    rate_hz: float | None = None
    rate_from: str = ""
    times: str = ""
    unit: str = ""
    unit_from: str = ""
    factor: float = 1.0
    name: str = ""
    is_spectrum: bool = False


def stated(name: str, variables: Mapping[str, Any]) -> Stated | None:
    """What the first layout that fits says of this signal."""
    for layout in LAYOUTS:
        found = re.fullmatch(layout.values, name)
        if found and found.expand(layout.rate or layout.step or layout.times) in variables:
            return _read(layout, found, variables)
    return None


def _read(layout: Layout, found: re.Match[str], variables: Mapping[str, Any]) -> Stated:
    def text(where: str) -> str:
        value = variables.get(found.expand(where))
        return value.strip() if isinstance(value, str) else ""

    def number(where: str) -> float:
        return number_in(variables.get(found.expand(where)))

    axis, source = text(layout.axis).lower(), f"the {layout.maker} layout"
    step_s = number(layout.step) * SECONDS.get(axis, 1.0)
    is_time = axis in ("", "time", *SECONDS)
    return Stated(
        (number(layout.rate) or rates.nominal_rate(step_s)) if is_time else None,
        source,
        found.expand(layout.times),
        text(layout.unit) or layout.fixed_unit,
        source,
        number(layout.factor) or 1.0,
        text(layout.name),
        axis in ("hz", "khz", "frequency"),
    )


def number_in(value: Any) -> float:
    """The one positive number in a variable or a text, or else 0."""
    if isinstance(value, str):
        value = parse_number(value.strip())
    elif hasattr(value, "__array__") and value.dtype.kind in "fiu" and value.size == 1:
        value = float(np.ravel(value)[0])
    return value if isinstance(value, float) and 0 < value < np.inf else 0.0
