"""Which of a logger's many signals are the engine's rpm and the road speed, and in what unit."""

import math
import re
import unicodedata

from workbench.core.setup import Role

_KMH = {
    r"km/?h|km/hr|kph|kmph|km/u|км/ч|kilomet\w+/hour": 1.0,
    r"mph|mi/h|miles/hour": 1.609344,
    r"m/s|m/sec|mps|м/с|met\w+/second": 3.6,
    r"kn|kts?|knots?": 1.852,
}
_RPM = {
    r"rpm|(1|r|rev|u|tr|obr|giri)/min|min\^?[-−]1|об/мин": 1.0,
    r"rps|rev/s|1/s|hz": 60.0,
    r"rad/s": 30 / math.pi,
}
_BRACKETED = re.compile(r"(.*?)\s*[(\[（]([^()\[\]（）]*)[)\]）]\s*(\*.*)?", re.DOTALL)
_ENDING = re.compile(r"(?:^|[ _,])(km[/_]?h|kph|mph|m[/_]s|mps|rpm)$", re.IGNORECASE)
_ENGINE = r"rpm|\w*drehzahl|(eng|engine|motor|crank\w*) ?(speed|spd)|n ?mot|r[ée]gime"
_ROAD = r"\w*speed|spd|velocity|\w*geschwindigkeit|vitesse|veloci[dt]\w+|vss|скорость"
_DERIVED = (
    r"av(era)?ge?|mean|max\w*|min(imum)?|accuracy|error|diff\w*|limit\w*|target|desired|set\w*|"
    r"request\w*|cruise|idle|x|wind|air|vertical|fan|turbo\w*|pump|compressor|"
    r"m[eé]dia|moyenne|durchschnitt\w*|средняя"
)
_FIRST = r"eng|engine|motor\w*|crank\w*|veh|vehicle|obd"
_LAST = r"gps|gnss|wheel\w*|input|output|shaft|turbine|trans\w*"


def name_and_unit(heading: str) -> tuple[str, str]:
    """`Speed (OBD)(km/h)` gives `Speed (OBD)` and `km/h`. `speed_kmh` keeps its whole name."""
    heading = " ".join(heading.split())[:200]
    found = _BRACKETED.fullmatch(heading)
    if found and found[1] and not re.fullmatch(r"[xyz]|OBD|GPS", found[2]):
        return f"{found[1]} {found[3] or ''}".strip(), found[2].strip()
    ending = _ENDING.search(heading)
    unit = ending[1].lower().replace("_", "/") if ending else ""
    return heading, "km/h" if unit in ("kmh", "kph") else unit


def kmh_per(unit: str) -> float | None:
    """The km/h in one of this unit, if it is one of road speed."""
    return _factor(_KMH, unit)


def rpm_per(unit: str) -> float | None:
    """The rpm in one of this unit, if it is one of rotation."""
    return _factor(_RPM, unit)


def role_of(name: str, unit: str) -> Role:
    """`rpm`, `speed` or else `signal`. An average, a limit or a fan's speed is only a signal."""
    if _says(_DERIVED, name):
        return "signal"
    if rpm_per(unit) == 1 or (_says(_ENGINE, name) and (not unit or rpm_per(unit))):
        return "rpm"
    is_plain = kmh_per(unit) not in (None, 3.6, 1.852)  # m/s and kN measure other things too
    return "speed" if is_plain or (_says(_ROAD, name) and (not unit or kmh_per(unit))) else "signal"


def preference(name: str) -> int:
    """Lowest for the engine's or the vehicle's own figure, which is quicker than a satellite's."""
    return 3 * _says(_DERIVED, name) + 2 * _says(_LAST, name) - _says(_FIRST, name)


def _factor(factors: dict[str, float], unit: str) -> float | None:
    unit = unicodedata.normalize("NFKC", unit).casefold()
    unit = unit.replace(" per ", "/").replace(" ", "").removesuffix(".")
    return next((size for each, size in factors.items() if re.fullmatch(each, unit)), None)


def _says(pattern: str, name: str) -> bool:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return bool(re.search(rf"\b({pattern})\b", " ".join(words)))
