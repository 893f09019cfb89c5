"""Errors that reach the user as one message, without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class LsmdbError(Exception):
    """A failure that the user can act on. The message names the cause and the fix."""


class InputError(LsmdbError, ValueError):
    """A file, setting or table that cannot be used as it is."""


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of `choices`, or lists them if none is near."""
    known = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(wrong.casefold(), known, n=1):
        return f"Did you mean '{known[near[0]]}'?"
    if not known:
        return "There are none to choose from."
    listed = list(known.values())
    return f"Choose from: {', '.join(listed[:30])}{', …' if len(listed) > 30 else ''}."
