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
from bitjoule.studies.outcomes import Chunk, Labels, Outcome

_MARKER, _LOCK = "bitjoule.json", ".lock"
SWEEP_FORMAT = 3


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
        outcome = chunk.outcome
        notes = json.dumps(
            [chunk.labels, chunk.files, outcome.error.tolist(), list(outcome.numbers)]
        )
        np.savez(file, *outcome.numbers.values(), status=outcome.status, notes=notes)


def keys(folder: Path) -> set[str]:
    """Those that have chunks."""
    return {path.name for path in folder.glob("chunks/*")}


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
                labels, files, errors, names = json.loads(str(arrays["notes"]))
                numbers = {name: arrays[f"arr_{place}"] for place, name in enumerate(names)}
                outcome = Outcome(arrays["status"], np.array(errors, object), numbers)
            chunk = Chunk(outcome, Labels(*labels), tuple((name, digest) for name, digest in files))
        except (OSError, ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile):
            continue
        parts = (outcome.status, outcome.error, *numbers.values())
        if all(part.shape[:1] == (len(samples),) for part in parts) and outcome.solved.any():
            yield samples, chunk
