"""The error that solkin raises for anything a user can put right."""


class SolkinError(Exception):
    """A failure whose message names the cause and, where there is one, the remedy."""


def extra_needed(user: str, extra: str) -> SolkinError:
    return SolkinError(f"{user} needs the extra `{extra}`: run `pip install '.[{extra}]'` in solkin's checkout")
