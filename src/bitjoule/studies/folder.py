"""An output folder that one run at a time owns, and the chunks stored in it."""

import contextlib
import json
import os
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from bitjoule.errors import InputError
from bitjoule.files.atomic import replacing
from bitjoule.files.stamp import check_version, stamp
from bitjoule.studies.chunks import Chunk, Outcome

_MARKER, _LOCK = "bitjoule.json", ".lock"
SWEEP_FORMAT = 2


@contextlib.contextmanager
def claimed(path: str | os.PathLike[str], kind: str, format_version: int = 1) -> Iterator[Path]:
    """Lock a folder that is new, empty or an earlier output of this kind. The lock dies with us."""
    folder, marker = Path(path).expanduser(), stamp(kind, format_version)
    lock = FileLock(folder / _LOCK, timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(not each.name.startswith(".") for each in folder.iterdir()):
            _check_ours(folder, str(marker["format"]))
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another run is using {folder}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot use {folder} as the output folder: {error.strerror}. Choose another."
        ) from None
    try:
        with replacing(folder / _MARKER) as temporary:
            temporary.write_text(json.dumps(marker))
        yield folder
    finally:
        lock.release()


def _check_ours(folder: Path, expected: str) -> None:
    try:
        marker = json.loads((folder / _MARKER).read_bytes())
        ours = marker["format"] == expected
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        ours = False
    if not ours:
        raise InputError(f"{folder} holds something else. Choose a new or empty folder.")
    check_version(folder, marker)


def store(folder: Path, key: str, samples: range, chunk: Chunk) -> None:
    path = folder / "chunks" / key / f"{samples.start}-{samples.stop}.npz"
    with contextlib.suppress(OSError):  # then writing fails too, with the fuller message
        path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as temporary, temporary.open("wb") as file:
        outcome = chunk.outcome._replace(error=chunk.outcome.error.astype(str))
        np.savez(file, **outcome._asdict(), files=json.dumps(chunk.files))


def discard(folder: Path, key: str) -> None:
    path = folder / "chunks" / key
    try:
        if path.exists():
            shutil.rmtree(path)
    except OSError as error:
        raise InputError(
            f"Cannot remove the outdated {path}: {error.strerror}. Remove it, and run again."
        ) from None


def stored(folder: Path, key: str) -> Iterator[tuple[range, Chunk]]:
    """The chunks filed under a key. A damaged one counts as missing."""
    for path in sorted((folder / "chunks" / key).glob("*.npz")):
        try:
            samples = range(*map(int, path.stem.split("-")))
            with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
                outcome = Outcome(*(arrays[name] for name in Outcome._fields))
                files = json.loads(str(arrays["files"]))
        except (OSError, ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile):
            continue
        if all(part.shape == (len(samples),) for part in outcome) and outcome.solved.any():
            yield samples, Chunk(outcome, files)
