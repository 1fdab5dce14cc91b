"""A folder on the loopback interface, served as web servers and Amazon's S3 variously do."""

import contextlib
import http.server
import re
import threading
from pathlib import Path

from services import HOST


class Handler(http.server.SimpleHTTPRequestHandler):
    """Python's own, which has index pages and ignores ranges, unless the server says otherwise."""

    def __init__(self, request, address, server):
        super().__init__(request, address, server, directory=server.folder)

    def log_message(self, *_):
        pass

    def send_head(self):
        self.server.requests.append(f"{self.command} {self.path}")
        file = Path(self.translate_path(self.path))
        status = self.server.failure(self) or (None if file.is_file() else self.server.no_file)
        if status:
            return self.send_error(status)
        span = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not (span and self.server.ranges and file.is_file()):
            return super().send_head()
        content = file.read_bytes()
        part = content[int(span[1]) : int(span[2]) + 1]
        self.send_response(206 if part else 416)
        self.send_header("Content-Range", f"bytes {span[1]}-{int(span[1]) + len(part) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part[: len(part) // 2 + 1] if file.name == self.server.cut else part)
        return None


class WebServer(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, *_):
        """A client may hang up on a file that it wanted only the start of."""


@contextlib.contextmanager
def serving(folder, ranges=False, no_file=None, cut=None, failure=lambda _request: None):
    """`no_file` is the status for a folder and for what is absent. `failure` may give one for any request.

    A range of the file named `cut` ends half-way.
    """
    with WebServer((HOST, 0), Handler) as server:
        vars(server).update(
            folder=folder, ranges=ranges, no_file=no_file, cut=cut, failure=failure, requests=[]
        )
        server.url = f"http://{HOST}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
