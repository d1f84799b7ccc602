"""The fields, logo, photos and sign-off of a project's reports."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import msgspec
from PySide6.QtCore import QBuffer, QSize, Qt
from PySide6.QtGui import QIcon, QImageReader, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from workbench.core.errors import InputError
from workbench.core.photo import ENDINGS, Photo, load_photos
from workbench.gui.state.jobs import Call
from workbench.gui.state.session import Session
from workbench.gui.widgets import forms
from workbench.report.template import (
    DOCUMENT,
    FIELDS,
    LOGO_PX,
    MOST_CHARACTERS,
    MOST_PHOTOS,
    MOST_SIGNERS,
    Captioned,
    Signer,
    Template,
    load_template,
    save_template,
)

T = TypeVar("T")

_PICTURES = f"Pictures ({' '.join(f'*{each}' for each in ENDINGS)})"
_TEMPLATES = "Report templates (*.toml)"
_ROLES = ("Tested by", "Checked by", "Approved by", "Supplier")
_THUMBNAIL = QSize(72, 48)


def project_template(session: Session) -> Template:
    """The template that the project keeps."""
    template: Template = session.document(DOCUMENT, Template(), Template)
    return template


def edit_template(parent: QWidget, session: Session) -> "TemplateDialog":
    """Open the dialog. Accepting it stores the template in the project, which Undo takes back."""
    dialog = TemplateDialog(parent, session)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
    return dialog


class TemplateDialog(QDialog):
    """What a loaded file holds besides these fields, such as fields of its own, is kept."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        super().__init__(parent)
        self.setWindowTitle("Title Page")
        self._session, self._base = session, Template()
        self._logo: Photo | None = None
        self._photos: list[Photo] = []
        form = forms.form_layout()
        self.edits = {key: _line() for key in ("title", *FIELDS)}
        self.edits["title"].setPlaceholderText("The report's own")
        for key, edit in self.edits.items():
            forms.add_row(form, FIELDS.get(key, "Title"), edit)
        self.logo = QLabel()
        self.logo.setMinimumHeight(36)
        self.remove_logo = forms.button("Remove", partial(self._show_logo, None))
        self.choose_logo = forms.button("Choose…", self._choose_logo)
        forms.add_row(form, "Logo", _stretching(self.logo, self.choose_logo, self.remove_logo))
        self.photos = QListWidget()
        self.photos.setIconSize(_THUMBNAIL)
        self.photos.setMaximumHeight(110)
        self.add_photos = forms.button("Add…", self._add_photos)
        self.remove_photo = forms.button("Remove", self._remove_photo)
        forms.add_row(form, "Photos", self.photos, "Their camera's data and names are not kept")
        hint = forms.label("Double-click a photo to give it a caption.", "muted")
        form.addRow("", _stretching(hint, self.add_photos, self.remove_photo))
        self.signers = [(_line(role), _line("Name")) for role in _ROLES[:MOST_SIGNERS]]
        grid = QGridLayout(holder := QWidget())
        grid.setContentsMargins(0, 0, 0, 0)
        for row, edits in enumerate(self.signers):
            for column, edit in enumerate(edits):
                edit.setAccessibleName(f"{('Role', 'Name')[column]} {row + 1}")
                grid.addWidget(edit, row, column)
        forms.add_row(form, "Sign-off", holder, "Each row that you fill in gets a line to sign on")
        self.problem = forms.label("", "error")
        self.problem.hide()
        self.buttons = self._buttons()
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addWidget(self.problem)
        layout.addWidget(self.buttons)
        self.setMinimumWidth(520)
        self.photos.currentRowChanged.connect(self._follow)
        self.show_template(project_template(session))

    def _buttons(self) -> QDialogButtonBox:
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        buttons.button(standard.Ok).setProperty("primary", True)
        self.load = forms.button("Load…", self._load, tip="Take everything from a template's file")
        self.save = forms.button("Save As…", self._save, tip="Keep it as a file for other projects")
        for each in (self.load, self.save):
            buttons.addButton(each, QDialogButtonBox.ButtonRole.ResetRole)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        return buttons

    def template(self) -> Template:
        """What the fields now say."""
        texts = {key: edit.text().strip() for key, edit in self.edits.items()}
        captions = (self.photos.item(row).text() for row in range(self.photos.count()))
        photos = map(Captioned, self._photos, (each[:MOST_CHARACTERS] for each in captions))
        signers = (
            Signer(role.text().strip() or role.placeholderText(), name.text().strip())
            for role, name in self.signers
            if (role.text() + name.text()).strip()
        )
        return msgspec.structs.replace(
            self._base, **texts, logo=self._logo, photos=tuple(photos), sign_off=tuple(signers)
        )

    def show_template(self, template: Template) -> None:
        # A file that says nothing of the plan leaves the project's alone.
        self._base = msgspec.structs.replace(template, plan=template.plan or self._base.plan)
        self._photos = []
        for key, edit in self.edits.items():
            edit.setText(getattr(template, key))
        self._show_logo(template.logo)
        self.photos.clear()
        for each in template.photos:
            self._append(each.photo, each.caption)
        signers = (*template.sign_off, *[Signer("")] * MOST_SIGNERS)
        for (role, name), signer in zip(self.signers, signers, strict=False):
            role.setText(signer.role)
            name.setText(signer.name)

    def accept(self) -> None:
        stored = msgspec.to_builtins(self.template()) or None
        if self._session.set_document(DOCUMENT, stored, "Edit Title Page"):
            super().accept()

    def done(self, result: int) -> None:
        self._session.jobs.drop(self)
        super().done(result)

    def _read(self, work: Call[T], show: Callable[[T], None]) -> None:
        """A camera's picture takes too long to decode here."""

        def finish(problem: str = "") -> None:
            self.setEnabled(True)
            self._say(problem)

        def shown(read: T) -> None:
            finish()
            show(read)

        self.setEnabled(False)
        self._session.jobs.run(work, shown, key=self, quick=True, on_error=finish, on_cancel=finish)

    def _say(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))

    def _choose_logo(self) -> None:
        if path := forms.ask_open_path(self, "Choose a Logo", _PICTURES):
            self._read(Call(load_photos, [path], LOGO_PX), lambda read: self._show_logo(read[0]))

    def _show_logo(self, logo: Photo | None) -> None:
        self._logo = logo
        if logo:
            self.logo.setPixmap(_thumbnail(logo, QSize(150, 36)))
        else:
            self.logo.setText("None")
        self._follow()

    def _add_photos(self) -> None:
        def show(photos: list[Photo]) -> None:
            for each in photos:
                self._append(each, "")

        paths = forms.ask_open_paths(self, "Add Photos", _PICTURES)
        if len(paths) + len(self._photos) > MOST_PHOTOS:
            self._say(f"A report holds {MOST_PHOTOS} photos at most. Choose fewer.")
        elif paths:
            self._read(Call(load_photos, paths), show)

    def _append(self, photo: Photo, caption: str) -> None:
        self._photos.append(photo)
        item = QListWidgetItem(QIcon(_thumbnail(photo, _THUMBNAIL)), caption, self.photos)
        item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)

    def _remove_photo(self) -> None:
        del self._photos[row := self.photos.currentRow()]
        self.photos.takeItem(row)
        self._follow()

    def _follow(self) -> None:
        self.remove_logo.setEnabled(self._logo is not None)
        self.remove_photo.setEnabled(self.photos.currentRow() >= 0)

    def _load(self) -> None:
        if path := forms.ask_open_path(self, "Load a Template", _TEMPLATES):
            self._read(Call(load_template, path), self.show_template)

    def _save(self) -> None:
        if path := forms.ask_save_path(self, "Save the Template", "template.toml", _TEMPLATES):
            try:
                save_template(self.template(), path)
            except InputError as error:
                self._say(str(error))


def _line(hint: str = "") -> QLineEdit:
    return QLineEdit(maxLength=MOST_CHARACTERS, placeholderText=hint)


def _stretching(first: QWidget, *others: QWidget) -> QWidget:
    first.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
    return forms.row(first, *others)


def _thumbnail(photo: Photo, size: QSize) -> QPixmap:
    """Decoded at twice the size, for a fine screen. A JPEG is quick to decode small."""
    content = QBuffer()
    content.setData(photo.content)
    reader = QImageReader(content)
    reader.setScaledSize(
        QSize(*(max(round(2 * px), 1) for px in photo.fitted(size.width(), size.height())))
    )
    picture = QPixmap.fromImage(reader.read())
    picture.setDevicePixelRatio(2)
    return picture
