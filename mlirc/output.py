"""Writes a file so that it is either whole or as it was."""

import fcntl
import os
import stat
import sys

from mlirc.ir.diagnostics import CompileError


def write_output(path: str, data: bytes | bytearray, is_program: bool = False) -> None:
    """`-` is standard output."""
    if path == "-":
        sys.stdout.buffer.write(data)
        return
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
            with open(path, "wb") as file:
                file.write(data)
        else:
            _replace(os.path.realpath(path), data, is_program)
    except BrokenPipeError:
        raise
    except OSError as problem:
        raise CompileError(f"cannot write '{path}': {problem.strerror}") from None


def _holds(path: str, data: bytes | bytearray) -> bool:
    with open(path, "rb") as file:
        return file.read() == data


def _replace(path: str, data: bytes | bytearray, is_program: bool) -> None:
    """The partial file has a fixed name, so that the next run takes over one that a killed run left."""
    old = os.stat(path) if os.path.exists(path) else None
    if old and old.st_size == len(data) and is_program <= bool(old.st_mode & stat.S_IXUSR) and _holds(path, data):
        os.utime(path)  # replacing a file makes some file systems wait for the disk
        return
    folder, name = os.path.split(path)
    partial = os.path.join(folder, f".{name[-50:]}.partial")
    while True:
        flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW
        with open(os.open(partial, flags, 0o777 if is_program else 0o666), "wb", buffering=0) as locked:
            fcntl.flock(locked, fcntl.LOCK_EX)
            if not os.path.exists(partial) or not os.path.samestat(os.stat(partial), os.fstat(locked.fileno())):
                continue  # another writer has finished with it
            try:
                with open(partial, "wb") as file:
                    file.write(data)
                if old and not is_program:
                    os.chmod(partial, stat.S_IMODE(old.st_mode))
                os.replace(partial, path)
            except BaseException:
                os.unlink(partial)
                raise
            return
