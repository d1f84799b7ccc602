"""What to train on and how: the settings that the Train and Errors pages share."""

from workbench.core.clip import Clip
from workbench.engine.clips.dataset import relabel, select
from workbench.engine.recognition.recipe import Recipe, Suits, any_recipe
from workbench.gui.pages.page import Page
from workbench.gui.widgets import forms
from workbench.gui.widgets.recipe_form import RecipeForm
from workbench.gui.widgets.weights_offer import WeightsOffer


class Filter:
    """A page's setting that keeps the recordings with one value in one column."""

    def __init__(self, page: Page, name: str, nothing: str, tip: str) -> None:
        session = page.session

        def options() -> dict[str, list[str]]:
            columns = [each for each in session.columns() if each not in ("label", "group")]
            few = [each for each in columns if 1 < len(session.library.counts[each]) < 50]
            pairs = [(column, value) for column in few for value in session.values(column)]
            return {nothing: []} | {f"{column} = {v}": [f"{column}={v}"] for column, v in pairs}

        self.choice = page.add_setting(name, forms.LibraryChoice(session, options), tip, True)

    def where(self) -> list[str]:
        return list(self.choice.value() or [])


class TrainingForm:
    """Adds its controls to a page."""

    def __init__(
        self, page: Page, testing: bool = False, suits: Suits = any_recipe, recipe: str = "default"
    ) -> None:
        session = self._session = page.session
        self.settings = RecipeForm(session, recipe, suits)
        page.add_setting("Recipe", self.settings.choice)
        self.weights = WeightsOffer(session, self.settings, page.form)
        self.column = page.add_setting(
            "Learn", forms.column_choice(session), "The column whose values are the classes"
        )
        self.ignored = page.add_setting(
            "Ignore",
            forms.value_choice(session, self.column, "Nothing"),
            "A class of unrelated sounds, which the model learns to call unknown",
        )
        self.only = Filter(page, "Train on", "Everything", "Train on these recordings alone")
        tip = "Test on these recordings, and train on the others"
        self.tested = Filter(page, "Test on", "Each fold in turn", tip) if testing else None
        self.seed = page.add_setting(
            "Seed", forms.integer(0, 0, 2**31 - 1), "The same seed gives the same result", True
        )
        page.add_setting("", self.settings, advanced=True)

    def recipe(self) -> Recipe:
        return self.settings.recipe()

    def clips(self) -> tuple[list[Clip], list[Clip], list[Clip]]:
        """What to train on, what to test on, and the unrelated audio."""
        tested = self.tested.where() if self.tested else []
        column, ignored, only = self.column.value(), self.ignored.value(), self.only.where()
        clips = self._session.training_clips(column)
        clips = clips if column == "label" else relabel(clips, column)
        unknown = [clip for clip in clips if clip.label == ignored]
        known = [clip for clip in clips if clip.label != ignored] if ignored else clips
        test = select(known, tested) if tested else []
        apart = set(test)
        trained = [clip for clip in known if clip not in apart] if test else known
        return select(trained, only), test, unknown
