"""Check > Rig test."""
