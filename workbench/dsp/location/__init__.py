"""Arrival times and positions, from what several sensors hear of one sound."""
