"""The tables of an index. docs/index.md describes them."""

from enum import IntEnum

FORMAT = 2


class Level(IntEnum):
    """What an item is."""

    function = 0
    declaration = 1
    """A function without a body, an event or an error."""
    contract = 2
    loose = 3
    """All that lies outside the contracts of a file."""
    file = 4


SEARCHED = (Level.function, Level.declaration, Level.contract, Level.file)

# AUTOINCREMENT is where an id must not be used again: marks of progress and the cells refer to them.
TABLES = (
    "CREATE TABLE inputs (id INTEGER PRIMARY KEY, path BLOB NOT NULL UNIQUE, stamp TEXT, digest BLOB)",
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY AUTOINCREMENT, input INTEGER NOT NULL, entry BLOB NOT NULL, about TEXT NOT NULL,
        item INTEGER)""",
    """CREATE TABLE places (
        file INTEGER NOT NULL, position INTEGER NOT NULL, part INTEGER NOT NULL, line INTEGER NOT NULL,
        PRIMARY KEY (file, position)) WITHOUT ROWID""",
    """CREATE TABLE parts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, item INTEGER NOT NULL, name TEXT,
        bases TEXT NOT NULL, lines INTEGER NOT NULL)""",
    """CREATE TABLE members (
        part INTEGER NOT NULL, position INTEGER NOT NULL, text INTEGER NOT NULL, line INTEGER NOT NULL, comment INTEGER,
        PRIMARY KEY (part, position)) WITHOUT ROWID""",
    """CREATE TABLE texts (
        id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, item INTEGER, kind TEXT NOT NULL, name TEXT,
        lines INTEGER NOT NULL, text BLOB NOT NULL)""",
    "CREATE TABLE items (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, level INTEGER NOT NULL)",
    """CREATE TABLE comments (
        id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE, item INTEGER NOT NULL,
        text BLOB NOT NULL)""",
    "CREATE TABLE prose (comment INTEGER PRIMARY KEY, sentences TEXT NOT NULL, terms BLOB NOT NULL)",
    "CREATE TABLE outlines (item INTEGER PRIMARY KEY, letters BLOB, syntax BLOB NOT NULL)",
    "CREATE TABLE vectors (item INTEGER PRIMARY KEY, nodes INTEGER NOT NULL, vector BLOB NOT NULL)",
    "CREATE TABLE centres (level INTEGER PRIMARY KEY, items INTEGER NOT NULL, vectors BLOB NOT NULL)",
    """CREATE TABLE cells (
        level INTEGER NOT NULL, cell INTEGER NOT NULL, items BLOB NOT NULL, scales BLOB NOT NULL,
        offsets BLOB NOT NULL)""",
    "CREATE TABLE findings (file INTEGER PRIMARY KEY, program BLOB NOT NULL, findings TEXT NOT NULL)",
    "CREATE TABLE dropped (part INTEGER PRIMARY KEY)",
    "CREATE INDEX files_of_input ON files (input)",
    "CREATE INDEX files_of_item ON files (item)",
    "CREATE INDEX places_of_part ON places (part)",
    "CREATE INDEX parts_of_item ON parts (item)",
    "CREATE INDEX members_of_text ON members (text)",
    "CREATE INDEX members_of_comment ON members (comment) WHERE comment IS NOT NULL",
    "CREATE INDEX texts_of_item ON texts (item) WHERE item IS NOT NULL",
    "CREATE INDEX items_of_level ON items (level)",
    "CREATE INDEX cells_of_level ON cells (level, cell)",
    # A row goes when the last that refers to it does. Parts wait in `dropped`, as a changed file keeps most of them.
    "CREATE TRIGGER input_gone AFTER DELETE ON inputs BEGIN DELETE FROM files WHERE input = old.id; END",
    """CREATE TRIGGER file_gone AFTER DELETE ON files BEGIN
        INSERT OR IGNORE INTO dropped SELECT part FROM places WHERE file = old.id;
        DELETE FROM places WHERE file = old.id;
        DELETE FROM findings WHERE file = old.id;
        DELETE FROM items WHERE id = old.item AND NOT EXISTS (SELECT 1 FROM files WHERE item = old.item);
    END""",
    """CREATE TRIGGER part_gone AFTER DELETE ON parts BEGIN
        DELETE FROM members WHERE part = old.id;
        DELETE FROM items WHERE id = old.item AND NOT EXISTS (SELECT 1 FROM parts WHERE item = old.item);
    END""",
    """CREATE TRIGGER member_gone AFTER DELETE ON members BEGIN
        DELETE FROM texts WHERE id = old.text AND NOT EXISTS (SELECT 1 FROM members WHERE text = old.text);
        DELETE FROM comments WHERE id = old.comment AND NOT EXISTS (SELECT 1 FROM members WHERE comment = old.comment);
    END""",
    """CREATE TRIGGER text_gone AFTER DELETE ON texts BEGIN
        DELETE FROM items WHERE id = old.item AND NOT EXISTS (SELECT 1 FROM texts WHERE item = old.item);
    END""",
    "CREATE TRIGGER comment_gone AFTER DELETE ON comments BEGIN DELETE FROM prose WHERE comment = old.id; END",
    """CREATE TRIGGER item_gone AFTER DELETE ON items BEGIN
        DELETE FROM vectors WHERE item = old.id;
        DELETE FROM outlines WHERE item = old.id;
    END""",
)
