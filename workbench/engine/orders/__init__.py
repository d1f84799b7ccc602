"""Sound against rpm and road speed: orders, levels, and the rpm over the sound."""
