"""fsspec's file systems, by URL, and their failures in our words."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import sys
import threading
import urllib.parse
from collections.abc import Mapping
from typing import Any

from .._errors import Error

CONNECTIONS = 64
WEB = ("http", "https")
_PACKAGES = {
    **dict.fromkeys(("s3", "s3a"), "s3fs"),
    **dict.fromkeys(("gs", "gcs"), "gcsfs"),
    **dict.fromkeys(WEB, "fsspec aiohttp"),
}
_lock = threading.Lock()
_instances: dict[tuple[object, ...], Any] = {}


class Unavailable(Error):
    """Nothing here can read that kind of URL. The message does not name it."""


def protocol_of(name: str) -> str:
    """Empty for a path. As in src/base/path.h."""
    match = re.match(r"([a-z0-9+]{2,})://", name)
    return match[1] if match else ""


def top_of(url: str) -> str:
    """The bucket or host: s3://bucket."""
    return "/".join(url.split("/", 3)[:3]).partition("?")[0]


def backend_of(url: str) -> Any:
    """The class of its file system."""
    protocol = protocol_of(url)
    try:
        import fsspec

        return fsspec.get_filesystem_class(protocol)
    except ImportError as error:
        packages = _PACKAGES.get(protocol) or ("fsspec" if error.name == "fsspec" else "")
        advice = f"run `{_installer()} {packages}`" if packages else error
        raise Unavailable(f"{sys.executable} has no fsspec backend for it; {advice}") from error
    except ValueError as error:
        raise Unavailable(f"fsspec knows no {protocol}:// URLs") from error


def _installer() -> str:
    """The command that adds packages to this environment. Those of pipx and uv have no pip."""
    python = shlex.quote(sys.executable)
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        return f"pipx inject {shlex.quote(os.path.basename(sys.prefix))}"
    with contextlib.suppress(OSError), open(os.path.join(sys.prefix, "pyvenv.cfg"), "rb") as settings:
        if b"\nuv = " in settings.read():
            return f"uv pip install --python {python}"
    return f"{python} -m pip install"


def file_system(url: str, options: Mapping[str, Any]) -> Any:
    """Only the URL's top chooses it. fsspec.url_to_fs() would follow a "::" in a name to any other host."""
    backend, top = backend_of(url), top_of(url)
    # The others may have one connection, which threads cannot share.
    key = (top, repr(options), os.getpid(), None if backend.async_impl else threading.get_ident())
    with _lock:
        if key not in _instances:
            from fsspec.config import apply_config

            settings = apply_config(backend, {**backend._get_kwargs_from_urls(top), **options})
            if _PACKAGES.get(protocol_of(url)) == "s3fs":
                settings["config_kwargs"] = {
                    "max_pool_connections": CONNECTIONS,
                    **(settings.get("config_kwargs") or {}),
                }
            _instances[key] = backend(**settings)
        return _instances[key]


def is_refusal(error: Exception) -> bool:
    """Whether the store denied access. Each backend has its own way to say so."""
    codes = [getattr(error, name, None) for name in ("status", "status_code", "code")]
    return isinstance(error, PermissionError) or 401 in codes or 403 in codes or "Forbidden" in str(error)[:9]


def cause_of(error: BaseException, name: str) -> str:
    if isinstance(error, FileNotFoundError):
        return "it does not exist"
    cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
    if type(error).__name__ == "NoCredentialsError":
        cause += """; for a public bucket, give --storage-options '{"anon": true}'"""
    return without_secrets(cause, name)


def without_secrets(text: str, url: str) -> str:
    """`text` without the password and the query of `url`, however a library has spelled them."""
    if not protocol_of(url):
        return text
    user, _, password = top_of(url).partition("://")[2].rpartition("@")[0].partition(":")
    if protocol_of(url) in WEB:
        text = re.sub(r"(?<=://)[^/\s]*@|(?<!\?)\?(?!\?)[^\s'\"]+", "", text)
    for secret in filter(None, (password, urllib.parse.unquote(password))):
        text = text.replace(f"{user}:{secret}@", f"{user}@").replace(secret, "***")
    return text
