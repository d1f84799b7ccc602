"""The manual's new analysis, added to a copy of the source, works in the real window."""

import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pypdfium2

from tests.parts import RATE, save
from tests.synthetic import sine
from tests.test_manual import ROOT, blocks, prose

PAGE = ROOT / "docs/architecture.md"
IN_THE_WINDOW = """
from pathlib import Path

from PySide6.QtWidgets import QFileDialog

from tests.screenshots import User, Workers, prepare_application, start

if __name__ == "__main__":
    app, workers = prepare_application(), Workers()
    user = User(start(workers, [Path("tone.wav").absolute()]))
    user.wait()
    page = user.go("Crest")
    page.fields["window_s"].widget.setValue(0.25)
    user.press("Run")
    QFileDialog.getSaveFileName = lambda *_: ("crest.csv", "")
    user.press("Save data as CSV")
    user.press("Add to report")
    QFileDialog.getSaveFileName = lambda *_: ("report.pdf", "")
    user.go("Report", "Export…")
    workers.close()
"""


def test_one_file_and_one_line_give_a_page_an_export_and_a_report_item(tmp_path):
    shutil.copytree(ROOT / "workbench", source := tmp_path / "source/workbench")
    shutil.copytree(ROOT / "resources", source / "resources")
    (block,) = (each for each in blocks(PAGE) if each.name == "workbench/api/crest.py")
    assert len(block.text.splitlines()) <= 60
    (source.parent / block.name).write_text(block.text)
    table, row = source / "api/__init__.py", re.search(r'`(\("crest", .+?\),)`', prose(PAGE))[1]
    table.write_text(table.read_text().replace("\n]\nANALYSES", f"\n    {row}\n]\nANALYSES"))

    save(tmp_path / "tone.wav", sine(400, 1, RATE) / 2)
    (tmp_path / "user.py").write_text(IN_THE_WINDOW, encoding="utf-8")
    places = {"PYTHONPATH": f"{source.parent}{os.pathsep}{ROOT}", "WORKBENCH_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "user.py"], cwd=tmp_path, env=os.environ | places, check=True)

    lines = (tmp_path / "crest.csv").read_text(encoding="utf-8-sig").splitlines()[1:]
    assert np.allclose([float(line.split(",")[-2]) for line in lines], [3.01] * 4, atol=0.01)
    pages = pypdfium2.PdfDocument(tmp_path / "report.pdf")
    text = " ".join(page.get_textpage().get_text_range() for page in pages)
    assert "Crest factor" in text and "tone.wav" in text
