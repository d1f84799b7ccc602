"""Layout, axes, legends and annotations, drawn alike on the screen and on paper."""
