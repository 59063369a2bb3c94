"""Output that either appears whole or not at all."""

import contextlib
import errno
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path

from bitjoule.errors import InputError


def check_output(
    path: str | os.PathLike[str], suffixes: Sequence[str], *inputs: Path | None
) -> Path:
    """Refuse a path that could not or must not be written. Call it before the work."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in suffixes:
        raise InputError(
            f"Cannot tell the format of {path}. End its name with {' or '.join(suffixes)}."
        )
    if not path.parent.is_dir():
        raise InputError(
            f"The folder {path.parent} does not exist. Create it, or choose another output."
        )
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device. Choose the name of a file.")
    if path.exists() and any(each and each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{path} is an input file. Choose another name for the output.")
    try:
        probe = _beside(path.resolve())
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write in {path.parent}: {error.strerror}. Choose another folder."
        ) from None
    if path.exists() and not os.access(path, os.W_OK):
        raise InputError(f"{path} is read-only. Choose another name for the output.")
    try:
        path.open("rb+").close()
    except FileNotFoundError:
        pass
    except OSError as error:
        raise _cannot_write(path, error) from None
    return path


def _cannot_write(path: Path, error: OSError) -> InputError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        remedy = "Free some space or choose another folder."
    elif isinstance(error, PermissionError) and path.exists():
        # Windows refuses to replace a file that is open, with the error for a lack of rights.
        remedy = "If it is open in another program, such as Excel, close it there."
    else:
        remedy = "Choose another name or folder."
    return InputError(
        f"Cannot write {path}: {error.strerror or error}. Any earlier file is unchanged. {remedy}"
    )


def _beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex[:12]}.part")


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and move it over `path` once it is safely on disk."""
    target = path.resolve()
    temporary = _beside(target)
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from None
    finally:
        with contextlib.suppress(OSError):
            temporary.unlink()
