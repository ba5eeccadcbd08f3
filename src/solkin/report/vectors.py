"""Vectors with their places, as .npz or Parquet."""

from collections.abc import Callable
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from solkin.analysis.catalogue import Catalogue, Level
from solkin.errors import SolkinError
from solkin.models.embedding import file_vector
from solkin.solidity.definitions import Place

FORMAT = 1
_ROWS_IN_A_GROUP = 65_536

_Columns = dict[str, list[str | None]]


def vector_writer(output: Path) -> Callable[[Catalogue, Level, str], int]:
    """Refuses a bad name before any work is done. The result takes the encoder's identity and counts the rows."""
    save = {".npz": _save_npz, ".parquet": _save_parquet}.get(output.suffix.lower())
    if not save:
        raise SolkinError(f"{output}: the name must end in .npz or .parquet")
    if not output.parent.is_dir():
        raise SolkinError(f"{output.parent} is not a folder")

    def write(found: Catalogue, level: Level, identity: str) -> int:
        files = found.by_file()
        if level == "file":
            lengths = np.array([entry.nodes for entry in found.entries])
            owned = ([row for row, _ in own] for own in files.values())
            vectors = np.vstack([found.vectors[:0], *(file_vector(found.vectors[own], lengths[own]) for own in owned)])
            listed = [(row, Place(file, None, None, 1, 1)) for row, file in enumerate(files)]
        else:
            vectors, listed = found.vectors, [item for own in files.values() for item in own]
        columns: _Columns = {
            "file": [place.file.encode(errors="backslashreplace").decode() for _, place in listed],
            "contract": [place.contract for _, place in listed],
            "name": [place.name for _, place in listed],
            "kind": ["file" if level == "file" else found.entries[row].kind for row, _ in listed],
        }
        rows, lines = np.array([(row, place.line) for row, place in listed], np.int32).reshape(-1, 2).T
        save(output, columns, lines, vectors, rows, identity)
        return len(listed)

    return write


def _save_npz(
    output: Path, columns: _Columns, lines: np.ndarray, vectors: np.ndarray, rows: np.ndarray, identity: str
) -> None:
    texts = {name: np.array([value or "" for value in values], str) for name, values in columns.items()}
    arrays = texts | {
        "vectors": vectors[rows],
        "line": lines,
        "encoder": np.array(identity),
        "format": np.array(FORMAT),
    }
    with ZipFile(output, "w") as archive:  # np.savez cannot name an array `file`
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                np.save(stream, array, allow_pickle=False)


def _save_parquet(
    output: Path, columns: _Columns, lines: np.ndarray, vectors: np.ndarray, rows: np.ndarray, identity: str
) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    width = vectors.shape[1]
    fields = [
        *((name, pa.string()) for name in columns),
        ("line", pa.int32()),
        ("vector", pa.list_(pa.float32(), width)),
    ]
    schema = pa.schema(fields, {"format": str(FORMAT), "encoder": identity})
    with output.open("wb") as stream, parquet.ParquetWriter(stream, schema, use_dictionary=list(columns)) as writer:
        for start in range(0, len(rows), _ROWS_IN_A_GROUP):
            part = slice(start, start + _ROWS_IN_A_GROUP)
            vector = pa.FixedSizeListArray.from_arrays(vectors[rows[part]].ravel(), width)
            writer.write(pa.table([*(values[part] for values in columns.values()), lines[part], vector], schema=schema))
