from workbench.engine.methods import weights
from workbench.gui.pages.models.page import ModelsPage


def test_the_train_page_offers_the_weights(
    qtbot, session, show, click, settle, choose_file, tmp_path, monkeypatch
):
    page = show(ModelsPage(session))
    offer, choice = page.training.weights, page.training.settings.choice
    assert not offer.isVisible()
    qtbot.keyClicks(choice, "pretrained")
    assert "openai/whisper-base (290 MB) from Hugging Face" in offer.text.text()
    assert offer.isVisible() and not session.jobs.running

    click(offer, "Download")
    assert [job.title for job in session.jobs.running] == ["Fetching weights"]
    click(offer, "Cancel")
    assert not session.jobs.running and not weights.is_fetched("whisper-base")

    choose_file(tmp_path)
    click(offer, "From Folder…")
    settle()
    assert "model.safetensors: cannot be read" in session.messages[-1][0]

    monkeypatch.setattr(weights, "_path", lambda _: tmp_path / "project.nwp")
    session.jobs.changed.emit()
    assert not offer.isVisible()
