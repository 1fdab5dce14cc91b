"""A stand-in for a code host, on loopback: git repositories and release files under one folder."""

import contextlib
import functools
import http.server
import os
import subprocess
import threading


class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if "/info/refs?" in self.path:
            self.do_POST()
        elif self.server.failures:
            self.send_error(self.server.failures.pop())
        else:
            self.server.asked.append(self.path)
            super().do_GET()

    def do_POST(self):
        """Git's own protocol, without which a clone cannot be shallow."""
        path, _, query = self.path.partition("?")
        request = {
            "PATH": os.defpath,
            "GIT_PROJECT_ROOT": self.directory,
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = subprocess.check_output(["git", "http-backend"], input=body, env=request)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    """The server has its `url`, and the paths of the files that it was `asked` for. It first answers
    with any statuses that are put in its `failures`."""
    handler = functools.partial(Handler, directory=str(folder))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url, server.asked, server.failures = f"http://127.0.0.1:{server.server_port}", [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
