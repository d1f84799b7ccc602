"""Sounds that stand out from their background, in a long recording or in a part's take."""
