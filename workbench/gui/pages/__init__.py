"""The pages. They share one session, and never call each other."""
