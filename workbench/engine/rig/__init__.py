"""A rig test: its procedure, its verdict, and the folder in which it is filed."""
