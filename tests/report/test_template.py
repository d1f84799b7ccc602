"""Templates and their pictures, as files and in every format."""

import io
import zipfile

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from workbench.core.errors import InputError
from workbench.core.photo import load_photo, pixels_of
from workbench.report.document import Item, Report
from workbench.report.output import save_report
from workbench.report.template import load_template, save_template

TEMPLATE = """
vehicle = "Kombi <b>12</b> 中"
part = "=1+1"
reference = 412
logo = "private/logo.png"
fields = { Tyres = "205/55 R16", Date = "4 May" }
sign_off = [{ role = "Approved by", name = "Quality" }]
photos = [{ photo = "private/holiday.jpg", caption = "The strut" }]
plan = { photo = "private/holiday.jpg", width_m = 3 }
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "private").mkdir()
    pixels = np.random.default_rng(0).integers(0, 40, (200, 300, 3), np.uint8)
    pixels[:, :150, 0] = 255
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x0110: "SecretCam"})  # held upright, and the camera's model
    Image.fromarray(pixels).save(tmp_path / "private/holiday.jpg", exif=exif, comment="SecretCam")
    Image.new("RGBA", (1200, 300)).save(tmp_path / "private/logo.png")
    (tmp_path / "t.toml").write_text(TEMPLATE, "utf-8")
    return tmp_path


def test_a_picture_is_upright_modest_and_on_white_and_holds_only_pixels(folder):
    template = load_template(folder / "t.toml")
    photo = template.photos[0].photo
    assert b"SecretCam" in (folder / "private/holiday.jpg").read_bytes()
    assert b"SecretCam" not in photo.content
    assert not Image.open(io.BytesIO(photo.content)).getexif()
    assert pixels_of(photo).shape == (300, 200, 3)
    assert pixels_of(photo)[:140, :, 0].min() > 200 > pixels_of(photo)[160:, :, 0].max()
    assert pixels_of(template.logo).shape == (150, 600, 3)
    assert pixels_of(template.logo).min() == 255


def test_a_saved_template_holds_its_pictures_and_not_their_names(folder):
    template = load_template(folder / "t.toml")
    save_template(template, folder / "kept.toml")
    save_template(template, folder / "kept.toml")
    (folder / "private").rename(folder / "gone")
    assert "private" not in (folder / "kept.toml").read_text("utf-8")
    kept = load_template(folder / "kept.toml")
    assert (kept.title_block(), kept.sign_off) == (template.title_block(), template.sign_off)
    assert (kept.logo, kept.plan.width_m, kept.plan.photo.height_px) == (template.logo, 3, 300)


@pytest.mark.parametrize("ending", [".pdf", ".html", ".pptx", ".xlsx", ".csv"])
def test_every_format_has_the_title_block_and_the_sign_off(folder, ending):
    report = Report("Door", [Item("Summary", "It rattles.")])
    path = save_report(report, folder / f"r{ending}", template=folder / "t.toml")
    if ending == ".pdf":
        [page] = pypdfium2.PdfDocument(path)
        text = page.get_textpage().get_text_range()
        assert text.index("Kombi") < text.index("rattles") < text.index("Provenance")
        assert len(list(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))) == 2
    elif zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as parts:
            text = b"".join(map(parts.read, parts.namelist())).decode(errors="ignore")
    else:
        text = path.read_text("utf-8")
    for said in ("Kombi", "=1+1", "412", "205/55 R16", "4 May", "Approved by", "It rattles."):
        assert said in text
    assert not any(each in text for each in ("SecretCam", "holiday", "private/", ",=1+1", "<f>"))
    assert ("<b>12" in text) == (ending in (".pdf", ".csv"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('logo = "none.png"', "none.png: cannot be read"),
        ('logo = "t.toml"', "is no picture"),
        ('logo = "cut.jpg"', "is damaged"),
        ('logo = "data:image/png;base64,é"', "is no picture"),
        ("logo = 3", "names no picture"),
        ('vehicel = "a"', "No key `vehicel`"),
        (f'part = "{"a" * 201}"', "200"),
        ("plan = { width_m = 0 }", "width_m"),
        ("photos = [{ caption = 'a' }]", "photo"),
    ],
)
def test_a_faulty_template_says_what_is_wrong(folder, line, cause):
    (folder / "cut.jpg").write_bytes((folder / "private/holiday.jpg").read_bytes()[:3000])
    (folder / "t.toml").write_text(line, "utf-8")
    with pytest.raises(InputError, match=cause):
        load_template(folder / "t.toml")


def test_a_huge_picture_is_refused_unread(folder, monkeypatch):
    monkeypatch.setattr("workbench.core.photo.MOST_PIXELS", 50_000)
    with pytest.raises(InputError, match="million pixels"):
        load_photo(folder / "private/holiday.jpg")
    monkeypatch.setattr("workbench.core.photo.MOST_BYTES", 100)
    with pytest.raises(InputError, match="MB"):
        load_photo(folder / "private/holiday.jpg")
