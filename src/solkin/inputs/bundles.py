"""The JSON forms that hold sources: Etherscan replies, standard JSON input, and build-info files."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from solkin.errors import SolkinError
from solkin.inputs.sources import Source

MAX_BUNDLE_BYTES = 250_000_000
IS_VYPER = "Vyper source, not Solidity"

_DEPENDENCY_KEYS = ("@", "lib/", "node_modules/", "npm/")
_JSON_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+[{\[]\s*+[\"{\[\]}]")
_SIGNS = re.compile(rb'"SourceCode"\s*:|"sources"\s*:\s*\{\s*"[^"]*"\s*:\s*\{\s*"content"|sol-build-info-\d')


@dataclass
class Bundle:
    sources: dict[str, bytes | None]
    """Text by name; None where the form names a source without holding it."""
    remappings: list[str] = field(default_factory=list)

    def source(self, key: str, name: str, container: str) -> Source:
        data = self.sources[key]
        problem = f"{container} names this source but does not hold its text" if data is None else None
        return Source(name, data or b"", None, container, key.startswith(_DEPENDENCY_KEYS), problem)


def is_json(head: bytes) -> bool:
    return _JSON_START.match(head) is not None


def may_hold_sources(head: bytes) -> bool:
    """Whether a JSON file met in a folder starts like one of the forms."""
    return _SIGNS.search(head) is not None


def read_bundle(data: bytes) -> Bundle:
    """Raises SolkinError, with the cause, for JSON that holds no Solidity."""
    return _bundle(_load(data.decode("utf-8-sig", "replace")))


def _load(text: str) -> Any:
    text = text.strip()
    try:
        return json.loads(text[1:-1] if text.startswith("{{") else text, strict=False)
    except (ValueError, RecursionError) as error:
        raise SolkinError(f"not valid JSON: {error}") from None


def _bundle(document: Any) -> Bundle:
    match document:
        case {"result": str(reply)}:
            raise SolkinError(f"an error reply from the explorer: {reply[:200]}")
        case {"result": [{"SourceCode": str()} as contract, *_]} | [{"SourceCode": str()} as contract, *_]:
            return _explorer_contract(contract)
        case {"SourceCode": str()}:
            return _explorer_contract(document)
        case {"input": {"sources": dict()} as standard}:
            bundle = _bundle(standard)
            if str(document.get("_format")).startswith("hh3-"):
                bundle.sources = {name.removeprefix("project/"): text for name, text in bundle.sources.items()}
                bundle.remappings = [re.sub(r"(^|=)project/", r"\1", rule) for rule in bundle.remappings]
            return bundle
        case {"source_id_to_path": _}:
            raise SolkinError("a build-info file without sources; run `forge build --build-info`, or scan the project")
        case {"output": dict(), "_format": _}:
            raise SolkinError("the output half of a build-info file; the sources are in the file beside it")
        case {"language": str(language)} if language.lower() != "solidity":
            raise SolkinError(f"{language[:40]} source, not Solidity")
        case {"sources": dict(sources)} if sources:
            return Bundle(_texts(sources), _remappings(document))
        case dict() if document and all(isinstance(entry, dict) and "content" in entry for entry in document.values()):
            return Bundle(_texts(document))
    raise SolkinError("JSON that holds no Solidity: expected an Etherscan reply, standard JSON input or build-info")


def _explorer_contract(contract: dict[str, Any]) -> Bundle:
    source: str = contract["SourceCode"]
    if not source.strip():
        raise SolkinError("the contract is not verified: the explorer's reply holds no source")
    if "vyper" in str(contract.get("CompilerVersion")).lower():
        raise SolkinError(IS_VYPER)
    if source.lstrip().startswith("{"):
        return _bundle(_load(source))
    extra = contract.get("AdditionalSources")  # Blockscout's replies list the other files here
    others = {str(e.get("Filename")): {"content": e.get("SourceCode")} for e in _dicts(extra)}
    name = contract.get("FileName") or f"{contract.get('ContractName') or 'Contract'}.sol"
    return Bundle(_texts({str(name): {"content": source}} | others))


def _dicts(value: Any) -> list[dict[str, Any]]:
    return [entry for entry in value if isinstance(entry, dict)] if isinstance(value, list) else []


def _texts(sources: dict[str, Any]) -> dict[str, bytes | None]:
    contents = {name: entry.get("content") if isinstance(entry, dict) else None for name, entry in sources.items()}
    return {name: text.encode(errors="replace") if isinstance(text, str) else None for name, text in contents.items()}


def _remappings(document: dict[str, Any]) -> list[str]:
    match document:
        case {"settings": {"remappings": list(rules)}}:
            return [rule for rule in rules if isinstance(rule, str)]
    return []
