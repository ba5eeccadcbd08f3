"""Gives back the files, definitions and places that an index holds, without parsing."""

import os
import sqlite3
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from solkin.index import features
from solkin.index.records import About, load_about
from solkin.index.store import pages, settings
from solkin.solidity.code import Code, code_of
from solkin.solidity.definitions import Definition, Group, Unit

_KEPT_PARTS = 3_000

_FILES = """SELECT files.id, path, entry, about FROM files JOIN inputs ON inputs.id = input
    WHERE files.id > ? {} ORDER BY files.id LIMIT 2000"""
_MEMBERS = """SELECT texts.text, kind, name, line, lines, letters FROM members
    JOIN texts ON texts.id = members.text LEFT JOIN outlines USING (item) WHERE part = ? ORDER BY position"""
_MEMBER = """SELECT texts.text, kind, name, places.line + members.line, lines FROM places JOIN members USING (part)
    JOIN texts ON texts.id = members.text WHERE file = ? AND part = ? AND members.position = ?"""
_PARTS = """SELECT part, line, name, bases, lines FROM places JOIN parts ON parts.id = part
    WHERE file = ? ORDER BY position"""


class StoredFile(NamedTuple):
    number: int
    path: str
    entry: str
    """Its name within a JSON form; empty for a plain file."""
    about: About

    @property
    def name(self) -> str:
        return name_of(self.path, self.entry)

    @property
    def links(self) -> list[str]:
        """The names of the files that it imports."""
        return [name_of(self.path, link) if self.entry else link for link in self.about.links]


class Site(NamedTuple):
    """Where an item's text can be had: a file, a part in it, and a member of that, as far as they apply."""

    file: int
    part: int | None
    member: int | None


def name_of(path: str, entry: str) -> str:
    return f"{path}:{entry}" if entry else path


class Contents:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self._has_letters = settings(connection).get("features") == features.VERSION
        self._members = lru_cache(maxsize=_KEPT_PARTS)(self._read_members)

    def files(self, linked: bool = False) -> Iterator[StoredFile]:
        """In the order in which they were stored; with `linked`, only those whose imports lead somewhere."""
        for rows in pages(self.connection, _FILES.format("""AND instr(about, '"links"')""" * linked)):
            for number, path, entry, about in rows:
                yield StoredFile(number, os.fsdecode(path), entry.decode(), load_about(about))

    def has_file(self, number: int) -> bool:
        return bool(self.connection.execute("SELECT 1 FROM files WHERE id = ?", (number,)).fetchone())

    def layout(self, file: int) -> list[tuple[int, int]]:
        """Equal for files with the same texts on the same lines."""
        return self.connection.execute("SELECT part, line FROM places WHERE file = ?", (file,)).fetchall()

    def groups(self, file: int, only: int | None = None) -> list[Group]:
        """Those of a file, or `only` that of one part. The definitions have their lines, but no byte offsets."""
        groups = []
        for part, first, name, bases, lines in self.connection.execute(_PARTS, (file,)).fetchall():
            if only in (None, part):
                definitions = [
                    Definition(code.kind, own, name, first + line, first + last, 0, 0, None, code)
                    for code, own, line, last in self._members(part)
                ]
                if name:
                    top = definitions[0]
                    top.contract, top.end_line, top.members = None, first + lines, definitions[1:]
                    top.bases = tuple(bases.split())
                groups.append(Group(name, definitions))
        return groups

    def unit(self, file: StoredFile) -> Unit:
        tops = [top for name, own in self.groups(file.number) for top in (own[:1] if name else own)]
        return file.about.unit(sorted(tops, key=lambda top: top.line))

    def at(self, site: Site) -> list[Group]:
        """A group with one definition, one with a contract and its members, or all of a file's."""
        if site.member is None:
            return self.groups(site.file, site.part)
        text, kind, name, line, lines = self.connection.execute(_MEMBER, site).fetchone()
        return [Group(None, [Definition(kind, name, None, line, line + lines, 0, 0, None, code_of(text, kind, name))])]

    def _read_members(self, part: int) -> list[tuple[Code, str | None, int, int]]:
        members = []
        for text, kind, name, line, lines, letters in self.connection.execute(_MEMBERS, (part,)):
            code = code_of(text, kind, name)
            if letters and self._has_letters:
                code.letters = letters
            members.append((code, None if kind == "constructor" else name, line, line + lines))
        return members
