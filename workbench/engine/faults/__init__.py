"""A drive's faults: what they are, where, when and how bad, and whether a fix worked."""
