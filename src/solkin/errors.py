"""The error that solkin raises for anything a user can put right."""


class SolkinError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""
