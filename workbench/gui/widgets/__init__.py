"""Controls and views that the shell and the pages share."""
