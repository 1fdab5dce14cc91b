"""Files by URL or by absolute path."""

from __future__ import annotations

import contextlib
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._errors import Error
from .._remote import reader
from .._remote.backends import WEB, cause_of, file_system, protocol_of, without_secrets
from .._remote.reader import Entry

PIECE = 16 << 20
THREADS = 16  # Of a client, for many small requests.
_ACL = "system.posix_acl_access"


def parent_of(name: str) -> str:
    return name.rpartition("/")[0] or "/"


def name_of(name: str) -> str:
    return name.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


@contextlib.contextmanager
def blaming(action: str, name: str) -> Iterator[None]:
    """Each store has exceptions of its own. They become an Error that names the file."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        raise Error(f"cannot {action} {without_secrets(name, name)}: {cause_of(error, name)}") from error


@dataclass(frozen=True)
class Store:
    """It travels to the workers. Nothing that it says comes from a cache."""

    options: Mapping[str, Any]

    def _fs(self, url: str) -> Any:
        fs = file_system(url, self.options)
        fs.invalidate_cache(url)
        return fs

    def info(self, name: str) -> Entry | None:
        with blaming("read", name):
            try:
                if protocol_of(name):
                    return reader.info(name, self.options)
                status = os.stat(name)
                return Entry(os.path.isdir(name), status.st_size, str(status.st_mtime_ns))
            except FileNotFoundError:
                return None

    def entries(self, folder: str) -> dict[str, Entry]:
        """Empty where there is no such folder."""
        with blaming("list", folder):
            try:
                if not protocol_of(folder):
                    return {n: e for n in os.listdir(folder) if (e := self.info(join(folder, n)))}
                return reader.entries(folder, self.options)
            except FileNotFoundError:
                return {}

    def pieces(self, name: str, expected: Entry) -> Iterator[bytes]:
        """The whole file. It ends with an Error unless that was the version expected."""
        size = 0
        with blaming("read", name):
            for piece in self._stream(name, expected.size):
                size += len(piece)
                yield piece
        self.require_unchanged(name, expected)
        if size != expected.size:
            raise Error(f"cannot read {name}: only {size} of its {expected.size} bytes arrived")

    def _stream(self, name: str, size: int) -> Iterator[bytes]:
        protocol = protocol_of(name)
        if protocol in WEB:
            for start in range(0, size, PIECE):
                yield reader.read(name, self.options, start, min(size, start + PIECE))
            return
        with self._fs(name).open(name, "rb", cache_type="none") if protocol else open(name, "rb") as file:
            yield from iter(lambda: file.read(PIECE), b"")

    def require_unchanged(self, name: str, expected: Entry) -> None:
        if not expected.same_as(self.info(name)):
            raise Error(f"{name} changed during the run")

    def download(self, name: str, expected: Entry, path: str) -> None:
        with blaming("write", path), open(path, "wb") as file:
            file.writelines(self.pieces(name, expected))

    def upload(self, path: str, name: str) -> None:
        """The file appears whole or not at all."""
        with blaming("write", name):
            if protocol_of(name):
                self._fs(name).put_file(path, name)
            else:
                _place(path, name)

    def copy(self, source: str, target: str) -> None:
        """Within one store, where it moves no bytes through this machine. Whole or not at all."""
        with blaming("write", target):
            if protocol_of(target):
                self._fs(target).cp_file(source, target)
            else:
                # A file shares its bytes only with a staged one or a backup: a copy must stand alone.
                _place(source, target, may_link="/.dsvalidate-" in source + target)

    def write(self, name: str, content: bytes) -> None:
        self.make_folder(parent_of(name))
        with blaming("write", name):
            if protocol_of(name):
                self._fs(name).pipe_file(name, content)
                return
            Path(name).write_bytes(content)
            sync(name)

    def make_folder(self, folder: str) -> None:
        protocol = protocol_of(folder)
        with blaming("make the folder", folder):
            if not protocol:
                os.makedirs(folder, exist_ok=True)
            # Object stores have no folders, and would make a bucket whose name was mistyped.
            elif not self._fs(folder).async_impl:
                self._fs(folder).makedirs(folder, exist_ok=True)

    def remove(self, name: str) -> None:
        with blaming("remove", name), contextlib.suppress(FileNotFoundError):
            if protocol_of(name):
                self._fs(name).rm_file(name)
            else:
                os.remove(name)

    def remove_if_empty(self, folder: str) -> None:
        with contextlib.suppress(OSError):
            if not protocol_of(folder):
                os.rmdir(folder)
            elif not self._fs(folder).async_impl:
                self._fs(folder).rmdir(folder)


def copy_access(model: str, path: str) -> None:
    """Makes `path` as open to others as `model`, and never more. As share_like in src/fs/file_system.h."""
    status = os.stat(model)
    # The file may keep another owner, so it gets no set-id bit.
    mode = status.st_mode & 0o777
    with contextlib.suppress(OSError):
        os.chown(path, -1, status.st_gid)
        os.chown(path, status.st_uid, -1)
    if os.stat(path).st_gid != status.st_gid:
        mode &= 0o707 | (mode & 0o007) << 3
    with contextlib.suppress(OSError, AttributeError):
        os.removexattr(path, _ACL)
    with contextlib.suppress(OSError, AttributeError):
        acl = os.getxattr(model, _ACL)
        wanted, mode = mode, mode & 0o700
        os.setxattr(path, _ACL, acl)
        mode = wanted
    os.chmod(path, mode)


def _place(source: str, target: str, *, may_link: bool = True) -> None:
    """A hard link where one can be made, else a copy. It is on the disk before it has its name."""
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".dsvalidate-{uuid.uuid4().hex}")
    try:
        if may_link:
            with contextlib.suppress(OSError):
                os.link(os.path.realpath(source), temporary)
        if not os.path.exists(temporary):
            Path(temporary).touch(0o600)
            shutil.copyfile(source, temporary)
            copy_access(source, temporary)
        sync(temporary)
        os.replace(temporary, target)
        sync(folder)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(temporary)


def sync(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
