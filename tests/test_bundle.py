"""The set-up script and the folder build's rules. bundle.py checks a real build."""

import importlib
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return importlib.import_module


def test_no_default_dependency_is_gpl(script):
    notices = script("notices")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting, licences = list(project["dependencies"]), {}
    while waiting:
        wanted = Requirement(waiting.pop())
        if wanted.name not in licences and (not wanted.marker or wanted.marker.evaluate()):
            package = metadata.distribution(wanted.name)
            licences[wanted.name] = notices.licence_of(package)
            waiting += package.requires or []
    assert "llvmlite" in licences
    assert [name for name, text in licences.items() if not text or notices.is_gpl(text)] == []


@pytest.mark.parametrize(
    ("licence", "gpl"),
    [
        ("GPL-3.0-only", True),
        ("MIT AND AGPL-3.0-or-later", True),
        ("GNU General Public License v2 (GPLv2)", True),
        ("GNU Lesser General Public License v3 (LGPLv3)", False),
        ("LGPL-3.0-only OR GPL-2.0-only OR GPL-3.0-only", False),
    ],
)
def test_gpl_is_told_from_lgpl(script, licence, gpl):
    assert script("notices").is_gpl(licence) == gpl


def test_notices_name_only_what_is_bundled(script, tmp_path):
    script("notices").write_notices([importlib.import_module("click").__file__], tmp_path)
    text = (tmp_path / "NOTICES.txt").read_text(encoding="utf-8")
    assert f"click {metadata.version('click')}: BSD-3-Clause, https://" in text
    assert "pytest" not in text
    assert "Pallets" in (tmp_path / "licences/click/LICENSE.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "wanted"),
    [
        ("PySide6/Qt/lib/libQt6Widgets.so.6", True),
        ("PySide6/QtCore.abi3.so", True),
        ("PySide6/Qt6Gui.dll", True),
        ("PySide6/Qt/lib/QtSvg.framework/Versions/A/QtSvg", True),
        ("PySide6/plugins/platforms/qwindows.dll", True),
        ("PySide6/Qt/plugins/platforms/libqxcb.so", True),
        ("PySide6/Qt/lib/libQt6FFmpegStub-va-drm.so.2", True),
        ("PySide6/Qt/lib/libQt6Charts.so.6", False),
        ("libQt6Lottie.so.6", False),
        ("PySide6/Qt6VirtualKeyboard.dll", False),
        ("PySide6/Qt/lib/QtQuickTimeline.framework/Resources/Info.plist", False),
        ("PySide6/Qt/plugins/platforminputcontexts/libqtvirtualkeyboardplugin.so", False),
        ("reportlab/fonts/DarkGardenMK.pfb", False),
        ("reportlab/fonts/Vera.ttf", True),
        ("PySide6/avcodec-61.dll", True),
        ("_sounddevice_data/portaudio-binaries/libportaudio64bit-asio.dll", False),
    ],
)
def test_gpl_files_stay_out_on_every_system(script, name, wanted):
    assert script("contents").is_wanted(name) == wanted


def test_the_stand_ins_for_wine_stay_out_of_the_build(script):
    names = [f"{name}.dll" for name in script("wine").STAND_INS]
    assert names and not any(map(script("contents").is_wanted, names))


def test_the_uninstaller_names_each_file_before_its_folder(script, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib" / "a$b.dll").touch()
    assert script("installer").deletions(tmp_path).splitlines() == [
        r'Delete "$INSTDIR\lib\a$$b.dll"',
        r'RMDir "$INSTDIR\lib"',
    ]


def test_every_system_has_one_pin_of_each_dependency_within_its_bounds(script):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lines = (ROOT / "packaging/constraints.txt").read_text(encoding="utf-8").splitlines()[1:]
    pins, wanted = [*map(Requirement, lines)], [*map(Requirement, project["dependencies"])]
    for system in script("platforms").SYSTEMS:
        markers = system.markers(system.pythons[-1])
        for each in wanted:
            if not each.marker or each.marker.evaluate(markers):
                named = (pin for pin in pins if pin.name == each.name.lower())
                (pin,) = (pin for pin in named if not pin.marker or pin.marker.evaluate(markers))
                assert str(pin.specifier).removeprefix("==") in each.specifier, system


def test_set_up_is_repeated_only_after_a_failure_or_a_change(script, tmp_path, monkeypatch):
    bootstrap, installs, pins = script("bootstrap"), [], tmp_path / "pins.txt"
    pins.write_text("numpy==1")
    monkeypatch.setattr(bootstrap, "ENVIRONMENT", tmp_path)
    monkeypatch.setattr(bootstrap, "PINS", pins)
    monkeypatch.setattr(bootstrap, "install", lambda *_: sys.exit(1))
    with pytest.raises(SystemExit):
        bootstrap.make_environment("test")
    monkeypatch.setattr(bootstrap, "install", lambda *what: installs.append(what[-1]))
    bootstrap.make_environment("test")
    bootstrap.make_environment("test")
    assert installs == [".[test]"]
    pins.write_text("numpy==2")
    bootstrap.make_environment("test")
    assert installs == [".[test]"] * 2
