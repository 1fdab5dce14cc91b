"""The client's files, for a binary that runs on a worker. These are the calls of src/fs/file_system.h."""

from __future__ import annotations

import errno
import os
import stat
from collections.abc import Sequence

from ._store import copy_access, sync


class Disk:
    def __init__(self, folder: str) -> None:
        self._folder = folder

    def call(self, method: str, path: str, *arguments: bytes) -> Sequence[object]:
        """The errno value, and after 0 any result."""
        try:
            return [0, *(getattr(self, f"_{method}")(self._whole(path), *arguments) or ())]
        except OSError as error:
            return [error.errno or errno.EIO]

    def _whole(self, path: str | bytes) -> str:
        if "\0" in os.fsdecode(path):
            raise FileNotFoundError(errno.ENOENT, "")
        return os.path.join(self._folder, os.fsdecode(path))

    def _info(self, path: str) -> Sequence[object]:
        try:
            found = os.stat(path)
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP):
                return []
            raise
        kind = {stat.S_IFREG: "file", stat.S_IFDIR: "folder"}.get(stat.S_IFMT(found.st_mode), "other")
        mode = stat.S_IMODE(found.st_mode)
        return [kind, found.st_size, found.st_mtime_ns, found.st_dev, found.st_ino, mode, found.st_ctime_ns]

    def _is_link(self, path: str) -> Sequence[object]:
        return ["link"] if os.path.islink(path) else []

    def _real_path(self, path: str) -> Sequence[object]:
        os.stat(path)
        return [os.path.realpath(path)]

    def _entries(self, folder: str) -> Sequence[object]:
        fields = []
        for entry in list(os.scandir(folder)):
            kind = "file" if os.path.isfile(entry) else "folder" if os.path.isdir(entry) else "other"
            fields += [entry.name, kind, "link" if entry.is_symlink() else ""]
        return fields

    def _read(self, path: str, start: bytes, length: bytes) -> Sequence[object]:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise OSError(errno.EISDIR if os.path.isdir(path) else errno.ESPIPE, "")
        with open(path, "rb") as file:
            return [os.fstat(file.fileno()).st_size, os.pread(file.fileno(), int(length), int(start))]

    def _create(self, path: str, permissions: bytes) -> None:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, int(permissions)))

    def _append(self, path: str, content: bytes) -> None:
        with open(path, "ab") as file:
            file.write(content)

    def _make_folder(self, path: str) -> None:
        os.mkdir(path)

    def _share_like(self, path: str, model: bytes) -> None:
        copy_access(self._whole(model), path)

    def _rename(self, path: str, target: bytes) -> None:
        os.replace(path, self._whole(target))

    def _remove(self, path: str) -> None:
        os.remove(path)

    def _sync(self, path: str) -> None:
        sync(path)
