"""The Faults workspace: a drive's faults, their review, and the proof of a fix."""
