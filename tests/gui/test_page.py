from workbench.core.errors import InputError
from workbench.gui.pages.page import Call, Page, needs_classes
from workbench.gui.widgets import forms


def count_clips(clips, fail, progress):
    progress.warn("<b>few</b> clips")
    if fail:
        raise InputError("a.wav: is wrong. Fix it.")
    return len(clips)


class CountPage(Page):
    def __init__(self, session):
        super().__init__(session, "Count", "Counts the clips.")
        self.fail = self.add_setting(
            "Fail", forms.Choice({"No": False, "Yes": True}), advanced=True
        )
        self.condition = self.add_setting(
            "Condition", forms.value_choice(session, "condition", "All conditions")
        )
        self.add_run_button("Count", self.count)
        self.answer = self.add_main(forms.label())

    def lacks(self):
        return needs_classes(self.session)

    def count(self):
        work = Call(count_clips, self.session.training_clips(), self.fail.value())
        self.run(work, lambda count: self.answer.setText(str(count)), "Counting", quick=True)


def test_a_page_goes_from_empty_to_result_to_stale(session, show, click, settle, make_takes):
    page = show(CountPage(session))
    assert page.empty_view.empty.title == "No recordings yet"
    assert not page.run_button.isEnabled()
    clips = make_takes()
    session.add_clips(clips)
    settle()
    click(page.empty_view, "Count")
    settle()
    assert page.answer.isVisible()
    assert page.answer.text() == "8"
    assert page.messages.text == "<b>few</b> clips"
    session.edit_clips(clips[:1], label="", condition="cold")
    settle()
    assert "library has changed" in page.stale_banner.text
    assert page.condition.count() == 2
    session.undo_stack.undo()
    settle()
    assert not page.stale_banner.isVisible()


def test_an_error_shows_in_place_and_run_works_again(session, show, click, settle, make_takes):
    session.add_clips(make_takes())
    page = show(CountPage(session))
    assert not page.fail.isVisible()
    click(page, "Advanced")
    assert page.fail.isVisible()
    page.fail.set_value(True)
    click(page.details, "Count")
    settle()
    assert (page.messages.text, page.messages.level) == ("a.wav: is wrong. Fix it.", "error")
    assert page.run_button.isEnabled()
    assert not page.answer.isVisible()
