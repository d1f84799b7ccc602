"""The Set-up editor."""
