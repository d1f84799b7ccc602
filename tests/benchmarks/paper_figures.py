"""Every figure and table of the four papers, made by clicks and keys on the shared recordings.

These have no horn and no ACWC, for which worn brakes and a drone's flight path stand in.
"""

from tests.benchmarks.timing import DATA


def squeak_and_rattle(user):
    user.use(DATA / "knocks/manifest.csv")
    page = user.go("Sweeps")
    for number in (1, 2):
        user.set(page, {"Grid": f"Paper's Table {number}", "Test on": "fold = 5"})
        user.run(page)
        user.fill(page.options, only="knock", as_grid=True)
        user.add(page.table, f"Squeak and rattle, Table {number}")
    user.add(page.figure, "Squeak and rattle, Table 2 as a figure")
    user.adopt_house_style(page.figure, preset="Journal column", font="STIXGeneral", font_pt="8")

    page = user.go("Train")
    user.set(page, {"Recipe": "squeak-rattle-gmm"})
    user.run(page)
    user.tab(page.tabs.tabBar(), "Heatmaps")
    for moment, name in {"Mean": "Figure 3", "Variance": "Figure 4"}.items():
        user.fill(page.options, moment=moment)
        user.add(page.figure, f"Squeak and rattle, {name}")
    user.fill(page.options, moment="Correlation")
    with user.editing(page.figure, "Plots") as editor:
        user.tick_only(editor.plots.names.list, "knock", "creak", "keyboard", "hand_saw")
        user.fill(editor.plots.fields, columns="2", letters=True)
    user.add(page.figure, "Squeak and rattle, Figures 5 to 8")

    user.add_folder(DATA / "other-sounds", "other")
    page = user.go("Errors")
    user.set(page, {"Recipe": "squeak-rattle-gmm", "Ignore": "other"})
    user.run(page)
    user.tab(page.tabs.tabBar(), "By class")
    user.add(page.by_class, "Squeak and rattle, Table 3")

    page = user.go("Conditions")  # which has the paper's tree while the library has no conditions
    user.press(page, "Draw the Tree")
    user.add(page.tree, "Vehicle verification, Figure 1")


def vehicle_spectra(user):
    user.use(DATA / "cars/manifest.csv")
    page = user.go("Spectra")
    user.set(page, {"Overlay": "Conditions", "Show": "Overview"})
    user.add(page.figure, "Vehicle verification, Figure 4")
    user.set(page, {"Overlay": "Classes"})
    user.tick_only(page.settings.curves, "normal_engine_idle", "worn_out_brakes")
    user.fill(page.settings.options, linear_hz="1000, 4000")
    user.add(page.figure, "Vehicle verification, Figure 7")
    user.set(page, {"Show": "Spectrum"})


def vehicle_verification(user):
    user.use(DATA / "propellers/manifest.csv")
    page = user.go("KL")
    user.run(page)
    user.fill(page.options, condition="f8")
    user.add(page.figure, "Vehicle verification, Figure 6")

    page = user.go("Errors")
    user.set(page, {"Recipe": "vehicle-lik"})
    user.run(page)
    user.tab(page.tabs.tabBar(), "DET and threshold")
    user.add(page.det.figure, "Vehicle verification, Figure 13")

    page = user.go("Scorers")
    user.run(page)
    user.pick(page.options["conditions"].widget, "Side by side")
    with user.editing(page.figure, "Curves") as editor:
        user.choose(editor.series.names, "KLD")
        user.fill(editor.series.fields, name="Symmetric KL")
    user.add(page.figure, "Vehicle verification, Figure 14")

    page = user.go("Quantity")
    user.run(page)
    with user.editing(page.figure, "Axes") as editor:
        user.pick(editor.axes.axis, editor.axes.axis.itemText(1))
        user.fill(editor.axes.fields, low="0", high="50")
    user.add(page.figure, "Vehicle verification, Figure 15")


def speakers(user):
    user.use(DATA / "speakers/manifest.csv")
    page = user.go("Errors")
    for recipe, name in {"speaker-by-condition": "", "speaker": ", pooled"}.items():
        user.set(page, {"Recipe": recipe, "Test on": "fold = 2"})
        user.run(page)
        user.tab(page.tabs.tabBar(), "DET and threshold")
        user.add(page.det.figure, f"Vehicle verification, Figure 16{name}")

    page = user.go("Mismatch")
    user.set(page, {"Test on": "fold = 2", "Test frames": "100"})
    user.run(page)
    for view, table in {"Matrix": "Table I", "Bars": "losses"}.items():
        user.tab(page.tabs.tabBar(), "Figure")
        user.pick(page.view, view)
        user.add(page.figure, f"Channel mismatch, {view.lower()}")
        user.tab(page.tabs.tabBar(), "Rates")
        user.add(page.table, f"Channel mismatch, {table}")


def low_audible_speech(user):
    user.use(*(DATA / f"whisper/whisper/DW-1-snr{db}.flac" for db in (5, 10)))
    user.select_all()
    page = user.go("RASTA")
    user.run(page)
    with user.editing(page.figure, "Plots") as editor:
        for row, db in enumerate((5, 10, 5, 10)):
            user.click_row(editor.plots.names.list, row)
            user.type(editor.plots.fields["plot title"], f"SNR {db} dB")
    user.add(page.figure, "Low-audible speech, RASTA-PLP and entropy")
    user.pick(page.view, "Critical bands")
    user.add(page.figure, "Low-audible speech, critical bands")


def combine(user):
    """Means go with variances, and the models chosen by condition with the pooled ones."""
    page = user.go("Report")
    user.fill(page.controls, Title="The four papers", Figures="Journal column")
    user.name_items(page)
    for title, first, second, columns in (
        ("Squeak and rattle, Figures 3 and 4", "rattle, Figure 3", "rattle, Figure 4", "1"),
        ("Vehicle verification, Figure 16", "Figure 16", "Figure 16, pooled", "2"),
    ):
        user.choose_items(page, first, second)
        with user.editing(page.items, "Plots", "Combine figures") as editor:
            user.fill(editor.plots.fields, columns=columns)
            if columns == "2":
                user.tick_only(editor.plots.names.list, "DET curve")
                for row, name in {0: "By condition", 2: "Pooled"}.items():
                    user.click_row(editor.plots.names.list, row)
                    user.type(editor.plots.fields["plot title"], name)
        user.type(page.items.title, title)


STEPS = (
    squeak_and_rattle,
    vehicle_spectra,
    vehicle_verification,
    speakers,
    low_audible_speech,
    combine,
)
