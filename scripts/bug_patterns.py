"""Turns the catalogue in scripts/bugs/ into signatures, by reading each function's forms out of the releases.

A `[[bug]]` has `id`, `severity`, `title`, `cause` and `fix`, and may have `aliases`, `link` and `package` (by default
@openzeppelin/contracts; a library's upgradeable twin is always included). These keys stand in the bug itself, or in
each of its `[[bug.pattern]]` tables:

    functions    `Contract.name`, or `name` at file level. `Contract.old|new` is one function under two names.
    affected     versions, such as "4.1.0-4.7.2" or "solmate@6.1.0". A pre-release counts as its release.
    fixed        by default, every other version after the first affected one. The rest are unaffected.
    fixed_as     the function that holds the fix, if it is another
    containing   a token that every vulnerable form has, to pick among overloads and pre-releases
    safe_with    a modifier that makes a vulnerable form safe, though no release fixed it that way
    conditions   as in solkin.bugs.conditions

A form that a fixed release still has does not carry the bug, and is dropped. Pre-releases of a fixed release are
left out, because they may be older than the fix.

A pattern without `functions` is written out instead: `vulnerable` and `fixed` list bodies of a function (or another
`kind`) with `parameters`, to be found as solkin.bugs.fragments describes. `unmeasured` marks a bug that two labelled
files or fewer have.
"""

import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from scripts.npm_libraries import Release
from solkin.atlas.releases import version_key
from solkin.bugs.conditions import Condition
from solkin.bugs.matcher import match
from solkin.bugs.signatures import Bug, Pattern, form_of
from solkin.solidity.code import Code
from solkin.solidity.definitions import Definition, read_unit
from solkin.solidity.facts import Facts, facts_of

Entry = dict[str, Any]

_DEFAULT_PACKAGE = "@openzeppelin/contracts"
_read = cache(read_unit)


@cache
def _top_names(text: bytes) -> set[str]:
    names = {top.name for top in _read(text).definitions if top.name}
    return names | {name.removesuffix("Upgradeable") for name in names}


def catalogue() -> list[Entry]:
    """The bugs, each with its `package` and a list under `pattern`."""
    files = sorted(Path(__file__).with_name("bugs").glob("*.toml"))
    entries = [entry for file in files for entry in tomllib.loads(file.read_text())["bug"]]
    return [
        {"package": None if entry["id"].startswith("ERC20-") else _DEFAULT_PACKAGE}
        | entry
        | {"pattern": [{"functions": []} | rule for rule in entry.get("pattern", [entry])]}
        for entry in entries
    ]


def build_bugs(releases: list[Release]) -> list[Bug]:
    bugs = []
    for entry in catalogue():
        own = releases_of(entry, releases)
        patterns = [_written(entry["id"], rule) for rule in entry["pattern"] if not rule["functions"]]
        patterns += [_pattern(entry["id"], rule, name, own) for rule in entry["pattern"] for name in rule["functions"]]
        is_advisory = entry["id"].startswith("GHSA-")
        link = f"https://github.com/advisories/{entry['id']}" if is_advisory else _LINKS.get(entry["package"])
        described = {key: entry[key] for key in ("id", "severity", "title", "cause", "fix", "package")}
        bugs.append(
            Bug(
                **described,
                patterns=patterns,
                aliases=entry.get("aliases", []),
                link=entry.get("link", link),
                unmeasured=entry.get("unmeasured", False),
                model_labelled=not is_advisory,
            )
        )
    return bugs


_LINKS = {
    None: "https://github.com/sec-bit/awesome-buggy-erc20-tokens",
    "@openzeppelin/contracts": "https://github.com/OpenZeppelin/openzeppelin-contracts/blob/master/CHANGELOG.md",
    "solmate": "https://github.com/transmissions11/solmate/commits/main",
    "solady": "https://github.com/Vectorized/solady/commits/main",
}


def releases_of(entry: Entry, releases: list[Release]) -> list[Release]:
    return [release for release in releases if release.library.removesuffix("-upgradeable") == entry["package"]]


def is_among(release: Release, ranges: list[str]) -> bool:
    for text in ranges:
        package, _, versions = text.rpartition("@")
        first, _, last = versions.partition("-")
        if package in ("", release.package) and _number(first) <= _number(release.version) <= _number(last or first):
            return True
    return False


def _number(version: str) -> list[int]:
    return version_key(version)[0]


def definitions_of(function: str, release: Release) -> Iterator[tuple[str, Definition]]:
    """The file and definition of each overload of a function in a release."""
    contract, _, names = function.rpartition(".")
    for path, text in release.sources().items():
        if (contract or names) in _top_names(text):
            for definition in _read(text).walk():
                in_contract = (definition.contract or "") in (contract, f"{contract}Upgradeable")
                if (
                    in_contract
                    and definition.has_body
                    and {"*", definition.name or definition.kind} & {*names.split("|")}
                ):
                    yield path, definition


def _pattern(bug: str, rule: Entry, function: str, releases: list[Release]) -> Pattern:
    first = min(_number(text.rpartition("@")[2].partition("-")[0]) for text in rule["affected"])
    groups: dict[str, dict[tuple[str, ...], Code]] = {"vulnerable": {}, "fixed": {}, "unaffected": {}}
    cleared = set()
    stable = {release.version for release in releases}
    for release in releases:
        is_affected = is_among(release, rule["affected"])
        is_fixed = is_among(release, rule["fixed"]) if "fixed" in rule else _number(release.version) > first
        is_fixed = is_fixed and not is_affected
        if is_fixed and "-" in release.version and release.version.partition("-")[0] in stable:
            continue
        for name in rule.get("fixed_as", [function]) if is_fixed else [function]:
            for _, definition in definitions_of(name, release):
                code = definition.code
                has_flaw = is_affected and rule.get("containing", code.tokens[0]) in code.tokens
                key = tuple(code.content)
                groups["vulnerable" if has_flaw else "fixed" if is_fixed else "unaffected"].setdefault(key, code)
                if is_fixed and "-" not in release.version:
                    cleared.add(key)
    vulnerable = {key: code for key, code in groups["vulnerable"].items() if key not in cleared}
    if not vulnerable:
        raise SystemExit(f"{bug}: {function} has no form that only affected releases hold")
    fixed = {key: code for key, code in groups["fixed"].items() if key not in vulnerable}
    unaffected = {key: code for key, code in groups["unaffected"].items() if key not in vulnerable | fixed}
    forms = (_facts(group.values()) for group in (vulnerable, fixed, unaffected))
    pattern = Pattern(function, *forms, conditions=_conditions(rule))
    if modifier := rule.get("safe_with"):
        guarded = (code.text.replace(b"{", f" {modifier} {{".encode(), 1) for code in vulnerable.values())
        pattern.unaffected += _facts(form_of(text.decode()) for text in guarded)
    siblings = {tuple(code.content): code for code in _siblings(function, rule, releases)}
    pattern.unaffected += _facts(code for code in siblings.values() if match(pattern, code, True) is not None)
    return pattern


def _written(bug: str, rule: Entry) -> Pattern:
    """A pattern from our own examples. Each is the body of a function with the rule's `parameters`."""
    head = f"{rule.get('kind', 'function')} example({rule.get('parameters', '')})"
    forms = ([form_of(f"{head} {{ {body} }}") for body in rule.get(group, ())] for group in ("vulnerable", "fixed"))
    pattern = Pattern("any function", *forms, conditions=_conditions(rule), partial=True)
    if any(match(pattern, form) is None for form in pattern.vulnerable):
        raise SystemExit(f"{bug}: a vulnerable example does not match its own pattern")
    return pattern


def _conditions(rule: Entry) -> list[Condition]:
    return list(map(Condition.parse, rule.get("conditions", ())))


def _facts(codes: Iterable[Code]) -> list[Facts]:
    return [Facts(code.kind, None, facts_of(code)) for code in codes]


def _siblings(function: str, rule: Entry, releases: list[Release]) -> Iterator[Code]:
    """The contract's other functions, some of which may look much like the flawed one."""
    flawed = {name for listed in rule["functions"] for name in listed.rpartition(".")[2].split("|")}
    for release in releases:
        found = definitions_of(f"{function.rpartition('.')[0]}.*", release) if "." in function else ()
        yield from (d.code for _, d in found if (d.name or d.kind) not in flawed)
