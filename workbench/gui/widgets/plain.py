"""Keeping users' text from being read as markup."""

import html


def plain_tip(text: str) -> str:
    """A tooltip that shows `text` as typed. Qt has no plain-text mode for tooltips."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""
