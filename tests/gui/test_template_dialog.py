from PIL import Image
from PySide6.QtCore import Qt

from workbench.gui.pages.report.page import ReportPage
from workbench.gui.widgets.template_dialog import TemplateDialog, project_template
from workbench.report.stored import read_report
from workbench.report.template import Signer, Template, load_template


def test_a_template_is_typed_saved_loaded_and_undone(
    session, show, qtbot, click, settle, choose_file, tmp_path
):
    page = show(ReportPage(session))
    click(page, "Title Page…")
    dialog = page.findChild(TemplateDialog)
    qtbot.keyClicks(dialog.edits["vehicle"], "<b>Van")
    qtbot.keyClicks(dialog.signers[2][1], "Quality")
    (bad := tmp_path / "bad.png").write_text("no picture")
    choose_file(bad)
    click(dialog, "Choose…")
    settle()
    assert "bad.png: is no picture" in dialog.problem.text() and dialog.isEnabled()
    Image.new("RGB", (40, 30), "red").save(photo := tmp_path / "strut.png")
    choose_file(photo, photo)
    click(dialog, "Add…")
    settle()
    assert dialog.problem.isHidden()
    dialog.photos.setCurrentRow(0)
    qtbot.mouseClick(dialog.remove_photo, Qt.MouseButton.LeftButton)
    choose_file(path := tmp_path / "template.toml")
    click(dialog, "Save As…")
    saved = load_template(path)
    assert (saved.vehicle, len(saved.photos)) == ("<b>Van", 1)
    assert saved.sign_off == (Signer("Approved by", "Quality"),)
    dialog.edits["vehicle"].clear()
    click(dialog, "Load…")
    settle()
    qtbot.keyClick(dialog.edits["part"], Qt.Key.Key_Return)
    assert read_report(session.store.path).template == saved
    session.undo_stack.undo()
    assert project_template(session) == Template()
