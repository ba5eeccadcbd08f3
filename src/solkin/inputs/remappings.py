"""The compiler's `context:prefix=target` rules."""

from collections.abc import Iterable
from typing import NamedTuple


class Remapping(NamedTuple):
    context: str
    prefix: str
    target: str


def parse_remappings(rules: Iterable[str]) -> list[Remapping]:
    parsed = []
    for rule in rules:
        left, equals, target = rule.strip().partition("=")
        context, _, prefix = left.rpartition(":")
        if equals and prefix and not left.startswith("#"):
            # Foundry completes a folder's trailing slash on the side that lacks it.
            slash = "/" if prefix.endswith("/") and target and not target.endswith("/") else ""
            parsed.append(Remapping(context, prefix, target + slash))
    return parsed


def remap(remappings: list[Remapping], importer: str, path: str) -> str | None:
    """`path` under the rule with the longest context and then the longest prefix; None if no rule applies."""
    rules = [rule for rule in remappings if importer.startswith(rule.context) and path.startswith(rule.prefix)]
    if not rules:
        return None
    best = max(rules, key=lambda rule: (len(rule.context), len(rule.prefix)))
    return best.target + path[len(best.prefix) :]
