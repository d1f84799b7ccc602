"""Sound against rpm and road speed."""

from workbench.api.analysis import Analysis, View
from workbench.engine.orders import track
from workbench.engine.orders.job import track_orders
from workbench.engine.orders.levels import level_by_speed
from workbench.plots import order_maps
from workbench.plots import orders as plots

orders = Analysis(
    "orders",
    track_orders,
    [
        View("order-map", order_maps.order_map_figure),
        View("frequency-map", order_maps.frequency_map_figure),
        View("order-cuts", plots.cuts_figure),
        View("order-spectrum", plots.order_spectrum_plot),
    ],
    [plots.orders_table],
    json=plots.orders_record,
    csv=plots.frames_table,
    about="Find what follows the engine or a wheel, and at what speed it is strongest. "
    "The rpm comes from a tacho, a channel, a log or the sound itself.",
    verb="Track Orders",
    icon="engine-outline",
    demo="road_test",
)
by_speed = Analysis(
    "by_speed",
    level_by_speed,
    [View("by-speed", plots.by_speed_plot)],
    verb="Measure",
    icon="speedometer",
    demo="road_test",
)
rpm_track = Analysis("rpm_track", track.rpm_track, [View("rpm-track", order_maps.rpm_track_plot)])
