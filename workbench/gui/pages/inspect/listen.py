"""Hearing the selection or the rest, comparing two recordings, and saving what is heard."""

from dataclasses import replace

from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.core.clip import Clip
from workbench.engine.inspect.listening import level_difference_db, save_heard
from workbench.engine.inspect.regions import span_s
from workbench.gui.pages.inspect.state import Inspection
from workbench.gui.state.jobs import Call
from workbench.gui.widgets import forms
from workbench.gui.widgets.outputs import save_in_worker

CONTEXT_S = 1.0  # heard on each side of a selection that is left out
_QUICK_S = 120.0


class ListenBox(QWidget):
    """A is the recording on show, and B one that was kept earlier."""

    def __init__(self, state: Inspection) -> None:
        super().__init__()
        self._state, self._session, self._player = state, state.session, state.player
        self._compared: tuple[Clip, Clip] | None = None
        self.only = forms.button(
            "Only This", self.hear_only, "play", "Hear only the selection (H)."
        )
        tip = "Hear everything but the selection, from a second before it to a second after (X)."
        self.rest = forms.button("All But This", self.hear_rest, "selection-remove", tip)
        tip = "Keep this recording to compare with. Then open another, and switch between them."
        self.keep = forms.button("Keep as B", self.keep_or_drop, "pin-outline", tip)
        tip = "Switch between the two at the same position, with their true level difference (B)."
        self.switch = forms.button("Hear B", self.swap, "swap-horizontal", tip)
        self.difference = forms.label(role="muted")
        tip = "Save what Play plays as a WAV file, with its band, speed, part and volume."
        self.save = forms.button("Save What You Hear…", self._save, "content-save-outline", tip)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        for place, button in enumerate((self.only, self.rest, self.keep, self.switch)):
            grid.addWidget(button, *divmod(place, 2))
        grid.addWidget(self.difference, 2, 0, 1, 2)
        grid.addWidget(self.save, 3, 0, 1, 2)
        for signal in (self._player.changed, self._session.region_changed, state.channels_changed):
            signal.connect(self._follow)
        self._follow()

    def hear_only(self) -> None:
        if clip := self._state.selection:
            self._player.play(clip)

    def hear_rest(self) -> None:
        if (clip := self._state.selection) and (box := self._state.box):
            start_s, end_s = max(box.time_s[0] - CONTEXT_S, 0), box.time_s[1] + CONTEXT_S
            around = replace(clip, start_s=start_s, end_s=end_s, low_hz=None, high_hz=None)
            self._player.play(around, without=clip)

    def keep_or_drop(self) -> None:
        if self._player.on_reference:
            self._player.cue(self._player.listening.beside)
        self._player.set_reference(None if self._player.reference else self._state.whole())

    def swap(self) -> None:
        player = self._player
        if player.reference is None or self._state.opened is None:
            return
        if player.on_reference and player.listening.beside:
            player.switch(player.listening.beside, player.reference)
        else:
            first = player.cued or self._state.whole()
            player.switch(_over(player.reference, first), first)

    def _follow(self) -> None:
        state, player = self._state, self._player
        for button in (self.only, self.rest):
            button.setEnabled(state.selection is not None)
        self.keep.setText("Drop B" if player.reference else "Keep as B")
        self.keep.setEnabled(bool(state.opened or player.reference))
        self.save.setEnabled(player.cued is not None)
        self.switch.setText("Hear A" if player.on_reference else "Hear B")
        self.difference.setVisible(player.reference is not None)
        pair = None
        if state.opened and player.reference:
            first = replace(state.selection or state.whole(), low_hz=None, high_hz=None)
            pair = (first, _over(player.reference, first))
            if (first.path, first.channel) == (pair[1].path, pair[1].channel):
                pair = None
        self.switch.setEnabled(pair is not None)
        if pair is None:
            self._session.jobs.drop(self)
            self._say("Open another recording or channel to compare with it.")
        elif pair != self._compared:
            self._say("")
            work = Call(level_difference_db, *pair)
            start_s, end_s = span_s(pair[0], state.duration_s)
            quick = end_s - start_s < _QUICK_S
            self._session.jobs.run(
                work,
                self._show_difference,
                title="" if quick else "Comparing levels",
                key=self,
                quick=quick,
                on_error=self._say,
            )
        self._compared = pair

    def _show_difference(self, difference_db: float | None) -> None:
        if difference_db is None:
            self._say("Their levels cannot be compared: the units differ, or one is silent.")
        else:
            side = "above" if difference_db >= 0 else "below"
            self._say(f"It is {abs(difference_db):.1f} dB {side} A, unweighted.")

    def _say(self, text: str) -> None:
        if (kept := self._player.reference) is not None:
            name = ", ".join(filter(None, (kept.path.name, kept.channel)))
            self.difference.setText(f"B is {name}. {text}")

    def _save(self) -> None:
        clip = self._player.cued
        if clip and (
            path := forms.ask_save_path(
                self, "Save What You Hear", f"{clip.path.stem}-heard.wav", "WAV (*.wav)"
            )
        ):
            work = Call(save_heard, clip, self._player.listening, path)
            save_in_worker(self._session, work, path.name)


def _over(recording: Clip, like: Clip) -> Clip:
    """The recording over another clip's time and band."""
    return replace(
        recording, start_s=like.start_s, end_s=like.end_s, low_hz=like.low_hz, high_hz=like.high_hz
    )
