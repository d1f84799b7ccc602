"""An analysis, declared once. Its command, its function and its plain page come from this.

A job's settings are its parameters that are annotated with `about`, and so are a view's options.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, is_dataclass, replace
from typing import Any, Generic, ParamSpec, Self, TypeVar, cast

from workbench import api
from workbench.api.door import bound, conformed, hints_of
from workbench.api.inputs import origin_of, public_name, public_signature, resolved
from workbench.api.parameters import Parameter, parameters_of, with_defaults
from workbench.api.stored import named_input
from workbench.core.errors import InputError
from workbench.core.progress import SILENT, Progress
from workbench.core.table import Table
from workbench.drawing.data import data_table
from workbench.drawing.spec import Figure, Plot, as_figure
from workbench.engine.recognition.recipe import Suits, any_recipe
from workbench.project.result import Origin, Result

P = ParamSpec("P")
R = TypeVar("R", bound=Result)
T = TypeVar("T")


@dataclass(frozen=True)
class View:
    """A figure of a result, and `workbench plot NAME`. Functions take the result, then options."""

    name: str
    figure: Callable[..., Figure | Plot]
    table: Callable[..., Table] | None = None  # of its own, which its command then prints too
    needs: Mapping[str, Any] = field(default_factory=dict)  # settings that the job must run with
    record: Callable[..., Any] | None = None  # for JSON, if that is not the rows of its table
    title: str = ""  # in the window, if its name will not do

    @property
    def caption(self) -> str:
        """What the window calls it."""
        return self.title or self.name.replace("-", " ").capitalize()


@dataclass(eq=False)
class Analysis(Generic[P, R]):
    """Call it with paths, arrays or names, as a user does, or `run` it on what those stand for.

    `name` is its key in `workbench.api.ANALYSES`.
    """

    name: str
    job: Callable[P, R]
    views: Sequence[View] = ()
    tables: Sequence[Callable[..., Table]] = ()  # the command prints all, and saves the first
    _: KW_ONLY
    json: Callable[..., Any] | None = None  # if that is not the rows of the first table
    csv: Callable[..., Table] | None = None  # if that is not the first table
    positional: Sequence[str] = ()  # keywords that jobs share, which may also follow its own
    defaults: Mapping[str, Any] = field(default_factory=dict)  # such as the name of a recipe
    saves: Mapping[str, Callable[..., Any]] = field(default_factory=dict)  # by option
    check: Callable[..., None] = lambda: None  # of arguments and options, before a command's job
    errors: Callable[[R], Iterable[str | None]] = lambda _: ()  # of inputs that were left out
    about: str = ""  # for its page and its command, if its summary in the table is not enough
    # For its page:
    title: str = ""
    verb: str = "Run"
    icon: str = "chart-bell-curve"
    demo: str = "faults"
    suits: Suits = any_recipe

    def __post_init__(self) -> None:
        self.parameters = with_defaults(parameters_of(self.job), **self.defaults)
        self.about = self.about or f"{api.ANALYSES[self.name].summary}."
        self.__doc__, self.__name__ = self.job.__doc__, self.name
        self.__signature__ = public_signature(self.parameters, self.positional)

    def __call__(self, *args: Any, progress: Progress = SILENT, **kwargs: Any) -> R:
        run = cast(Callable[..., R], self.run)
        return run(**self.resolve(*args, progress=progress, **kwargs), progress=progress)

    def __get__(self, *_: Any) -> Self:
        """Functions have this, and `help` shows the arguments only of what does."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return api.load, (self.name,)

    def __repr__(self) -> str:
        return f"<analysis workbench.{self.name}>"

    def resolve(self, *args: Any, progress: Progress = SILENT, **kwargs: Any) -> dict[str, Any]:
        """The job's arguments, from a user's: clips for paths, a recipe for its name, and so on."""
        given, hints = bound(self.name, self.__signature__, args, kwargs), hints_of(self.job)
        given.apply_defaults()
        progress = conformed("progress", progress, Progress)
        for each in self.parameters:
            name = public_name(each)
            given.arguments[name] = named_input(given.arguments[name], hints.get(each.name))
        values = resolved(self.parameters, given.arguments, progress)
        for each in self.parameters:
            value = each.checked(values[each.name])
            values[each.name] = conformed(each.name, value, hints.get(each.name, Any))
        return values

    def run(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Check the settings, run the job, and tell its result what it was made from."""
        given = inspect.signature(self.job).bind(*args, **kwargs)
        given.apply_defaults()
        values = {each.name: each.checked(given.arguments[each.name]) for each in self.parameters}
        origin, progress = origin_of(self, **values), given.arguments["progress"]
        stamping = replace(progress, publish=lambda part: progress.publish(stamped(part, origin)))
        return cast(R, stamped(cast(Any, self.job)(**values, progress=stamping), origin))

    def view(self, name: str = "") -> View | None:
        """The view of this name, or else the first if there is one."""
        for each in self.views:
            if name in ("", each.name):
                return each
        if name:
            names = ", ".join(each.name for each in self.views) or "none"
            raise InputError(f"{self.name} has no view {name!r}. It has: {names}.")
        return None

    def options(self, view: str = "") -> dict[str, Parameter]:
        """What a view's figure and table take besides the result."""
        shown = self.view(view)
        functions = [shown and shown.figure, shown and shown.table, *self.tables, self.json]
        taken = (p for each in filter(None, functions) for p in parameters_of(each)[1:])
        every = (p for each in taken for p in _style_fields(each) or [each])
        return {each.name: each for each in sorted(every, key=lambda each: bool(each.help))}

    def figure(self, result: R, view: str = "", **options: Any) -> Figure:
        if (shown := self.view(view)) is None:
            raise InputError(f"The result of {self.name} has no figure. Ask for its table.")
        return as_figure(self.apply(shown.figure, result, view, **options))

    def table(self, result: R, view: str = "", **options: Any) -> Table:
        shown = self.view(view)
        if (make := (shown and shown.table) or next(iter(self.tables), None)) is None:
            return data_table(self.figure(result, view, **options))
        return cast(Table, self.apply(make, result, view, **options))

    def record(self, result: R, view: str = "", **options: Any) -> Any:
        """What `--json` prints."""
        shown = self.view(view)
        if make := shown.record if shown and shown.table else self.json:
            return self.apply(make, result, view, **options)
        return self.table(result, view, **options).records()

    def show(
        self, result: R, view: str = "", progress: Progress = SILENT, **options: Any
    ) -> tuple[Figure | None, Table | None]:
        """A view's figure and table, as a job."""
        shown = self.view(view)
        figure = self.figure(result, view, progress=progress, **options) if shown else None
        return figure, self.table(result, view, **options) if self.has_table(view) else None

    def run_and_show(
        self, *args: Any, progress: Progress = SILENT, **kwargs: Any
    ) -> tuple[Origin, Figure | None, Table | None]:
        """The first view of a result that is not needed afterwards, as a job."""
        result = self(*args, progress=progress, **kwargs)
        return replace(result.origin, view=""), *self.show(result, progress=progress)

    def has_table(self, view: str = "") -> bool:
        """Whether it has one besides its figure's numbers."""
        return bool(self.tables or ((shown := self.view(view)) and shown.table))

    def apply(self, make: Callable[..., Any], result: R, view: str = "", **options: Any) -> Any:
        """Call one of a view's functions, with those of the options that it takes."""
        progress, known = options.pop("progress", SILENT), self.options(view)
        for name in options.keys() - known:
            names = ", ".join(known) or "none"
            raise InputError(f"{self.name} has no option {name!r} there. It has: {names}.")
        options = {n: known[n].checked(named_input(value, Any)) for n, value in options.items()}
        options["progress"] = progress
        for each in parameters_of(make)[1:]:
            if styled := [p.name for p in _style_fields(each) if p.name in options]:
                options[each.name] = replace(each.default, **{n: options[n] for n in styled})
        return make(result, **taken_by(make, options))


def taken_by(function: Callable[..., Any], values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the values for which it has a parameter."""
    names = inspect.signature(function).parameters
    return {name: value for name, value in values.items() if name in names}


def origin_of_view(
    function: Callable[..., Any], args: Sequence[Any], options: Mapping[str, Any]
) -> Origin | None:
    """The origin of what a call draws, if it is a call of an analysis's view. Else None."""
    analysis = getattr(function, "__self__", None)
    if not isinstance(analysis, Analysis):
        return None
    if function == analysis.apply:
        make, result = args[:2]
        names = [each.name for each in analysis.views if make in (each.figure, each.table)]
        view = next(iter(names), "" if make in analysis.tables[:1] else None)
    else:
        result, view = (*args, "")[:2]
    if not isinstance(result, Result) or result.origin.analysis is not analysis:
        return None
    return replace(result.origin, view=view, options=options)


def stamped(result: T, origin: Origin) -> T:
    """A new result, once it and its items know what they were made from."""
    for each in (result, *result) if isinstance(result, list) else (result,):
        if isinstance(each, Result):
            object.__setattr__(each, "origin", origin)  # frozen, and nobody has it yet
    return result


def _style_fields(parameter: Parameter) -> Sequence[Parameter]:
    """A dataclass that a view takes, with a default, stands for its fields."""
    return parameters_of(parameter.kind) if is_dataclass(parameter.default) else ()
