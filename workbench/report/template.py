"""A report's title block, logo, photos and sign-off, kept in a project or as a TOML file."""

import base64
import binascii
import io
from pathlib import Path
from typing import Annotated, Any

import msgspec
import tomli_w

from workbench.core.atomic import atomic_write
from workbench.core.errors import InputError
from workbench.core.photo import Photo, load_photo, read_photo
from workbench.core.progress import SILENT, Progress
from workbench.core.settings_file import read_settings
from workbench.plots.plan import Plan
from workbench.project.store import Store

DOCUMENT = "report template"  # its name in a project
MOST_PHOTOS, MOST_SIGNERS, MOST_FIELDS, MOST_CHARACTERS = 12, 4, 10, 200
LOGO_PX = 600
# The fields of the title block, in their order.
FIELDS = {
    "vehicle": "Vehicle",
    "part": "Part",
    "route": "Route",
    "author": "Author",
    "reference": "Report no.",
}
_MOST_FILE_BYTES = 32 << 20
_Line = Annotated[str, msgspec.Meta(max_length=MOST_CHARACTERS)]


class _Part(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pass


class Signer(_Part, frozen=True):
    """One box of the sign-off. The signature and its date are left for a pen."""

    role: _Line
    name: _Line = ""


class Captioned(_Part, frozen=True):
    """A photo in a report."""

    photo: Photo
    caption: _Line = ""


class Template(_Part, frozen=True):
    """What a report says of itself. Whatever is empty is left out."""

    title: _Line = ""
    vehicle: _Line = ""
    part: _Line = ""
    route: _Line = ""
    author: _Line = ""
    reference: _Line = ""
    fields: Annotated[tuple[tuple[_Line, _Line], ...], msgspec.Meta(max_length=MOST_FIELDS)] = ()
    logo: Photo | None = None
    photos: Annotated[tuple[Captioned, ...], msgspec.Meta(max_length=MOST_PHOTOS)] = ()
    sign_off: Annotated[tuple[Signer, ...], msgspec.Meta(max_length=MOST_SIGNERS)] = ()
    plan: Plan | None = None

    def title_block(self) -> list[tuple[str, str]]:
        """Each field that is filled in, after its name."""
        said = [*((name, getattr(self, key)) for key, name in FIELDS.items()), *self.fields]
        return [(name, value.strip()) for name, value in said if value.strip()]


TemplateLike = Template | str | Path | None


def as_template(template: TemplateLike) -> Template:
    """A template, that of a file, or an empty one."""
    if isinstance(template, str | Path):
        return load_template(template)
    return template or Template()


def stored_template(store: Store) -> Template:
    """The project's template. It is stored under `DOCUMENT`, as `msgspec.to_builtins` gives it."""
    template: Template = store.document(DOCUMENT, Template(), Template)
    return template


def load_template(path: str | Path, progress: Progress = SILENT) -> Template:
    """Read a TOML file. The names of its pictures count from its own folder."""
    path = Path(path)
    tables = {key.casefold(): value for key, value in read_settings(path, _MOST_FILE_BYTES).items()}
    del tables["name"]
    tables |= {key: str(tables[key]) for key in FIELDS if isinstance(tables.get(key), int)}
    if isinstance(fields := tables.get("fields"), dict):
        tables["fields"] = [(name, str(value)) for name, value in fields.items()]
    photos = tables["photos"] if isinstance(tables.get("photos"), list) else []
    if len(photos) > MOST_PHOTOS:
        raise InputError(f"{path}: has over {MOST_PHOTOS} photos. Keep the most telling ones.")
    holders = [(tables, "logo"), *((each, "photo") for each in (tables.get("plan"), *photos))]
    for table, key in progress.each(holders):
        if isinstance(table, dict) and key in table:
            table[key] = msgspec.to_builtins(_picture(table[key], path, key))
    try:
        return msgspec.convert(tables, Template, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$.", "").replace("Object contains unknown field", "No key")
        keys = ", ".join(Template.__struct_fields__)
        raise InputError(f"{path}: {cause}. The keys are: {keys}.") from error


def save_template(template: Template, path: str | Path) -> None:
    """Write a TOML file that holds its pictures, and so can be passed on alone."""
    with atomic_write(path) as partial:
        partial.write_text(tomli_w.dumps(_written(template)), encoding="utf-8")


def _picture(said: Any, template: Path, key: str) -> Photo:
    if not isinstance(said, str) or not said.strip():
        raise InputError(f'{template}: `{key}` names no picture. Write {key} = "picture.png".')
    size = {"longest_px": LOGO_PX} if key == "logo" else {}
    if not said.startswith("data:"):
        return load_photo(template.parent / said.strip().replace("\\", "/"), **size)
    try:
        content = base64.b64decode(said.partition(",")[2])
    except (binascii.Error, ValueError):
        content = b""
    return read_photo(io.BytesIO(content), f"{template}: `{key}`", **size)


def _written(value: Any) -> Any:
    if isinstance(value, Photo):
        return value.address
    if isinstance(value, msgspec.Struct):
        parts = {key: _written(getattr(value, key)) for key in msgspec.to_builtins(value)}
        return parts | ({"fields": dict(parts["fields"])} if "fields" in parts else {})
    return [*map(_written, value)] if isinstance(value, tuple) else value
