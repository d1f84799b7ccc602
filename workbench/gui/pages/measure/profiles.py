"""The project's limit profiles, and their editor."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QVBoxLayout,
    QWidget,
)

from workbench.core.clip import Clip
from workbench.core.errors import InputError
from workbench.dsp.meters.loudness import FIELDS
from workbench.engine.measure.metrics import METRICS
from workbench.engine.measure.profile import (
    MAX_VALUE,
    LimitProfile,
    load_profile,
    profile_from_dict,
    save_profile,
)
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.gui.widgets.notices import Banner

DOCUMENT = "limit_profiles"
_KINDS = "Limit profiles (*.toml)"
_UNITS = {"Microphones (Pa)": "Pa", "Accelerometers": "m/s²", "Uncalibrated (dBFS)": "FS"}
_RIG_TIP = "A take of the empty rig. To use a still stretch, first select it in Inspect"
_Place = tuple[str | None, float | None, float | None]
_PLACE_KEYS = ("background_take", "background_start_s", "background_end_s")
_NOWHERE: _Place = (None, None, None)


def stored_profiles(session: Session) -> list[LimitProfile]:
    """The project's profiles. A damaged one is reported and left out."""
    profiles = []
    for values in session.document(DOCUMENT, [], list):
        try:
            profiles.append(profile_from_dict(values, "A limit profile in the project"))
        except InputError as error:
            session.notify(str(error), "error")
    return profiles


class _Optional(QWidget):
    """A number that can be switched off."""

    def __init__(self, value: float, low: float, unit: str, decimals: int) -> None:
        super().__init__()
        self.used, self.box = QCheckBox(), forms.number(value, low, MAX_VALUE, unit, decimals)
        self.box.setEnabled(False)
        self.used.toggled.connect(self.box.setEnabled)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.used)
        layout.addWidget(self.box, 1)

    def value(self) -> float | None:
        return self.box.value() if self.used.isChecked() else None

    def set_value(self, value: float | None) -> None:
        self.used.setChecked(value is not None)
        if value is not None:
            self.box.setValue(value)


class _BackgroundChoice(QWidget):
    """Where the background is measured: in a take of the empty rig, or in a stretch of each."""

    def __init__(self, region: Clip | None) -> None:
        super().__init__()
        self._offered: dict[str, _Place] = {"Not checked": _NOWHERE}
        self.place = forms.Choice(self._offered)
        if region:
            span = (region.start_s, region.end_s)
            self._offer((str(region.path), *span))
            self._offer((None, *span))
        browse = forms.button("Open…", self._browse, tip="Choose a take of the empty rig")
        browse.setAutoDefault(False)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.place, 1)
        layout.addWidget(browse)

    def values(self) -> dict[str, Any]:
        return dict(zip(_PLACE_KEYS, self.place.value(), strict=True))

    def set_values(self, values: dict[str, Any]) -> None:
        take, start_s, end_s = map(values.get, _PLACE_KEYS)
        self._offer((take, start_s, end_s))
        self.place.set_value((take, start_s, end_s))

    def _offer(self, place: _Place) -> None:
        if place not in self._offered.values():
            take, start_s, end_s = place
            span = Clip(Path(), start_s=start_s, end_s=end_s).span
            text = f"{Path(take).name}{span}" if take else f"Each take,{span}"
            self._offered[f"{take}{span}" if text in self._offered else text] = place
            self.place.set_options(self._offered)

    def _browse(self) -> None:
        if path := forms.ask_open_path(self, "Open a take of the empty rig"):
            self.set_values({"background_take": str(path)})


class ProfileForm(QWidget):
    """The settings of one profile."""

    def __init__(self, region: Clip | None = None) -> None:
        super().__init__()
        self.name = QLineEdit(maxLength=100)
        loudness_first = sorted(METRICS.values(), key=lambda metric: metric.unit != "sone")
        self.measured = forms.Choice({metric.heading: metric.key for metric in loudness_first})
        self.limit = forms.number(0, -MAX_VALUE, MAX_VALUE, decimals=3)
        self.background = _Optional(0, -MAX_VALUE, "", 3)
        self.rig = _BackgroundChoice(region)
        self.rig.setEnabled(False)
        self.background.used.toggled.connect(self.rig.setEnabled)
        self.low, self.high = _Optional(300, 1, "Hz", 1), _Optional(10000, 1, "Hz", 1)
        self.field = forms.Choice({name.capitalize(): name for name in FIELDS})
        self.unit, self.about = forms.Choice(_UNITS), forms.label(role="muted")
        form = forms.form_layout(self)
        for name, widget, tip in (
            ("Name", self.name, ""),
            ("High-pass", self.low, "Fourth-order Butterworth"),
            ("Low-pass", self.high, "Fourth-order Butterworth"),
            ("Metric", self.measured, ""),
            ("", self.about, ""),
            ("Limit", self.limit, "A recording fails when the metric is above this"),
            ("Allowed background", self.background, "Above this, the test is not valid"),
            ("Measured in", self.rig, _RIG_TIP),
            ("Field", self.field, "For loudness. Diffuse suits a cabin"),
            ("Channels", self.unit, "Every sensor of this kind is judged"),
        ):
            forms.add_row(form, name, widget, tip)
        for box in (self.limit, self.background.box, self.low.box, self.high.box):
            box.setKeyboardTracking(True)  # on macOS, Save takes no focus and ends no typing
        self.measured.changed.connect(self._show_units)
        self._show_units()

    def values(self) -> dict[str, Any]:
        """The settings, unchecked."""
        fields = {key: widget.value() for key, widget in self._fields().items()}
        return {"name": self.name.text().strip()} | fields | self.rig.values()

    def set_values(self, values: dict[str, Any]) -> None:
        """Show a profile's settings."""
        self.name.setText(values["name"])
        self.limit.setValue(values["limit"])
        self.rig.set_values(values)
        unit = values["unit"]
        self.unit.set_options(_UNITS if unit in _UNITS.values() else _UNITS | {unit: unit})
        for key, widget in self._fields().items():
            if widget is not self.limit:
                widget.set_value(values.get(key))

    def _fields(self) -> dict[str, Any]:
        named = {"metric": self.measured, "limit": self.limit, "background": self.background}
        edges = {"low_hz": self.low, "high_hz": self.high}
        return {**named, **edges, "field": self.field, "unit": self.unit}

    def _show_units(self) -> None:
        metric = METRICS[self.measured.value()]
        quiet = METRICS[metric.background]
        self.about.setText(f"{metric.about}.")
        self.limit.setSuffix(f" {metric.unit}")
        self.background.box.setSuffix(f" {quiet.unit} ({quiet.name})")


class ProfilesDialog(QDialog):
    """Edits all the project's profiles. Saving is one step of Undo."""

    saved = Signal(object)  # the profile that was showing, or None

    def __init__(
        self, session: Session, parent: QWidget | None = None, shown: LimitProfile | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Limit Profiles")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._session = session
        self._drafts: list[dict[str, Any]] = []
        self._at = -1  # the draft that the form holds
        self._opened_with = session.document(DOCUMENT, [], list)
        self.names, self.form, self.problem = QListWidget(), ProfileForm(session.region), Banner()
        self._lay_out()
        self.names.currentRowChanged.connect(self._choose)
        self.form.name.textEdited.connect(lambda text: self.names.item(self._at).setText(text))
        profiles = stored_profiles(session)
        for profile in profiles:
            self._add(profile)
        if not profiles:
            self._new()
        self.names.setCurrentRow(profiles.index(shown) if shown and shown in profiles else 0)

    def _lay_out(self) -> None:
        side = QVBoxLayout()
        side.addWidget(self.names)
        for actions in (
            {"New": self._new, "Delete": self._delete},
            {"Import…": self._import, "Export…": self._export},
        ):
            pair = [forms.button(text, action) for text, action in actions.items()]
            for button in pair:
                button.setAutoDefault(False)
            side.addWidget(forms.row(*pair))
        columns = QHBoxLayout()
        columns.addLayout(side, 2)
        columns.addSpacing(8)
        columns.addWidget(self.form, 4)
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Save | standard.Cancel)
        buttons.button(standard.Save).setProperty("primary", True)
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.addWidget(self.problem)
        layout.addLayout(columns)
        layout.addWidget(buttons)
        self.resize(660, 420)

    def _keep(self) -> None:
        if self._at >= 0:
            self._drafts[self._at] = self.form.values()

    def _choose(self, at: int) -> None:
        self._keep()
        self._at = at
        self.form.setEnabled(at >= 0)
        if at >= 0:
            self.form.set_values(self._drafts[at])

    def _add(self, profile: LimitProfile) -> None:
        self._drafts.append(profile.as_dict())
        self.names.addItem(profile.name)
        self.names.setCurrentRow(len(self._drafts) - 1)

    def _new(self) -> None:
        self._add(LimitProfile(f"Profile {len(self._drafts) + 1}", "n10_sone", 1.0))
        self.form.name.selectAll()
        self.form.name.setFocus()

    def _delete(self) -> None:
        if (at := self._at) >= 0:
            self.names.setCurrentRow(-1)
            del self._drafts[at]
            self.names.takeItem(at)
            self.names.setCurrentRow(min(at, len(self._drafts) - 1))

    def _import(self) -> None:
        for path in forms.ask_open_paths(self, "Import limit profiles", _KINDS):
            try:
                self._add(load_profile(path))
            except InputError as error:
                self.problem.say(str(error), "error")

    def _export(self) -> None:
        try:
            if self._at >= 0:
                profile = profile_from_dict(self.form.values())
                if path := forms.ask_save_path(self, "Export the profile", "limits.toml", _KINDS):
                    save_profile(profile, path)
        except InputError as error:
            self.problem.say(str(error), "error")

    def _save(self) -> None:
        self._keep()
        try:
            profiles = [
                profile_from_dict(each, each["name"] or "A profile") for each in self._drafts
            ]
            if len({profile.name for profile in profiles}) < len(profiles):
                raise InputError("Two profiles have the same name. Rename one.")
            if (now := self._session.document(DOCUMENT, [], list)) != self._opened_with:
                self._opened_with = now
                raise InputError(
                    "Another window has changed the profiles. "
                    "Save again to replace them, or cancel to see them."
                )
        except InputError as error:
            self.problem.say(str(error), "error")
            return
        stored = [profile.as_dict() for profile in profiles]
        if self._session.set_document(DOCUMENT, stored, undo="Edit Limits"):
            self.saved.emit(profiles[self._at] if profiles else None)
            self.accept()
