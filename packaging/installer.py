"""Build the Windows folder under Wine, pack it with NSIS into dist/windows, and check that."""

import runpy
from pathlib import Path, PureWindowsPath

import wine
from bootstrap import ROOT, run

HERE = ROOT / "packaging"
DIST = ROOT / "dist" / "windows"


def deletions(folder: Path) -> str:
    """NSIS lines that remove what the folder holds now, and nothing that is added later."""
    lines = []
    for path in sorted(folder.rglob("*"), reverse=True):  # a folder comes after its files
        name = str(PureWindowsPath(path.relative_to(folder))).replace("$", "$$")
        lines.append(f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{name}"\n')
    return "".join(lines)


def pack(folder: Path) -> Path:
    version = runpy.run_path(str(ROOT / "workbench" / "core" / "version.py"))["VERSION"]
    output, listed = folder.with_name(f"noise-workbench-{version}-setup.exe"), wine.WORK / "un.nsh"
    listed.write_text(deletions(folder), encoding="utf-8-sig")
    defined = {
        "VERSION": version,
        "FOLDER": folder,
        "OUTPUT": output,
        "SIZE_KB": sum(path.stat().st_size for path in folder.rglob("*")) // 1024,
        "DELETIONS": listed,
    }
    run(
        "makensis",
        "-V2",
        "-WX",
        *(f"-D{k}={v}" for k, v in defined.items()),
        HERE / "installer.nsi",
    )
    return output


if __name__ == "__main__":
    wine.set_up()
    wine.wine(wine.BASE / "python.exe", HERE / "bundle.py", "--unchecked", "--dist", DIST)
    setup = pack(DIST / "noise-workbench")
    wine.wine(wine.PYTHON, HERE / "installed.py", setup)
    print(f"Built and checked: {setup}")
