"""Text as Excel saves it in each country."""

from types import SimpleNamespace

import pytest

from workbench.core import text
from workbench.core.errors import InputError

WORDS = {
    "cp1252": [
        "Tür",
        "Größe",
        "Stoßdämpfer",
        "côté",
        "vibração",
        "m/s²",
        "µPa",
        "±3",
        "20°C",
        "ÄÖÜ",
    ],
    "utf-8": ["Tür", "异响", "20€", "20Ω", "20℃", "→"],
    **{name: ["Tür 异响"] for name in ("utf-8-sig", "utf-16", "utf-32")},
}


@pytest.mark.parametrize(("page", "word"), [(p, word) for p in WORDS for word in WORDS[p]])
def test_one_word_decides_the_encoding_of_a_short_or_a_long_file(page, word):
    for content in (
        word,
        f"file,label\r\na.wav,{word}\r\nb.wav,ok\r\n",
        "file;label\r\n" + f"take.wav;{word}\r\n" * 50,
        f"Time [s],Door [{word}]\r\n" + "0.001,-1.5e-3\r\n" * 400,
        "file,label\r\n" + "a.wav,ok\r\n" * 30_000 + f"b.wav,{word}",
    ):
        assert text.decode(content.encode(page)) == content


@pytest.mark.parametrize(
    ("page", "word"), [("cp936", "异响"), ("cp932", "きしみ"), ("cp1251", "скрип")]
)
def test_windows_reads_its_own_code_page(monkeypatch, page, word):
    monkeypatch.setattr(text, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(text.locale, "getencoding", lambda: page)
    assert text.decode(f"file,label\na.wav,{word}".encode(page)).endswith(word)


@pytest.mark.parametrize("page", ["utf-8", "utf-16"])
def test_the_start_of_a_file_may_end_within_a_letter(tmp_path, page):
    (tmp_path / "t.csv").write_bytes(("时间,声压\n" * 20).encode(page))
    for size in range(40, 64, 2):
        assert set(text.read_start(tmp_path / "t.csv", size).split("\n")) == {"时间,声压"}


@pytest.mark.parametrize("data", [bytes(range(256)), "file\nTür.wav".encode("utf-16-le")])
def test_what_cannot_be_decoded_is_refused_with_the_remedy(tmp_path, data):
    (tmp_path / "t.csv").write_bytes(data)
    with pytest.raises(InputError, match=r"t\.csv: .*UTF-8"):
        text.read_text(tmp_path / "t.csv")


SCRIPTS = [("gbk", "车门异响"), ("cp932", "びびり音"), ("cp949", "도어소음"), ("cp1251", "дребезг")]


@pytest.mark.parametrize(("page", "word"), [*SCRIPTS, ("cp1252", "Tür")])
def test_a_guessed_code_page_is_named_and_can_be_overruled(tmp_path, page, word):
    path, content = tmp_path / "t.csv", f"file,label\na.wav,{word}\n"
    path.write_bytes(content.encode(page))
    guessed = text.read_decoded(path)
    assert guessed.text == path.read_bytes().decode(guessed.encoding)
    assert f"read as {guessed.encoding}" in guessed.note and "--encoding" in guessed.note
    assert text.read_decoded(path, page) == (content, page, "")
    assert text.read_start(path, encoding=page) == content


@pytest.mark.parametrize("page", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("content", ["a,b", "Tür"])
def test_unicode_needs_no_note(tmp_path, page, content):
    (tmp_path / "t.csv").write_bytes(content.encode(page))
    name = page.removesuffix("-sig")
    assert text.read_decoded(tmp_path / "t.csv") == (content, name, "")
    assert text.read_text(tmp_path / "t.csv", encoding=name) == content


@pytest.mark.parametrize(
    ("name", "cause"), [("utf-8", "is not utf-8 text"), ("hex", "'hex' is not an encoding")]
)
def test_a_wrong_encoding_is_named(tmp_path, name, cause):
    (tmp_path / "t.csv").write_bytes("Tür".encode("cp1252"))
    with pytest.raises(InputError, match=cause):
        text.read_text(tmp_path / "t.csv", encoding=name)
