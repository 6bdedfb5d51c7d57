"""A proxy on loopback that stands before a real server, and can make it stopped, slow or unwell."""

import contextlib
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.running import free_port

TRICKLE = "trickle"


class Proxy:
    def __init__(self, target):
        self.target, self.port = target.removeprefix("http://"), free_port()
        self.uri = f"http://127.0.0.1:{self.port}"
        self.fault = lambda path: None
        self.start()

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.proxy = self
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    @contextlib.contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def answering(self, fault, where="", times=None):
        """`fault` is a status or TRICKLE, for requests whose path holds `where`. Gives the paths that met it."""
        met, self.recovered = [], threading.Event()

        def fault_of(path):
            if where in path and len(met) != times:
                met.append(path)
                return fault

        self.fault = fault_of
        try:
            yield met
        finally:
            self.fault = lambda path: None
            self.recovered.set()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        proxy = self.server.proxy
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "Transfer-Encoding" in self.headers:  # Requests sends only an empty file in chunks.
            sent = self.rfile.read(len(b"0\r\n\r\n"))
        fault = proxy.fault(self.path)
        if isinstance(fault, int):
            return self.send_error(fault)
        with contextlib.closing(HTTPConnection(proxy.target)) as http:
            http.request(self.command, self.path, sent, dict(self.headers))
            reply = http.getresponse()
            body = reply.read()
        padding = 10_000 if fault == TRICKLE else 0
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.getheader("Content-Type", ""))
        self.send_header("Content-Length", str(padding + len(body)))
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            while padding and not proxy.recovered.wait(0.05):
                self.wfile.write(b" ")
                padding -= 1
            self.wfile.write(b" " * padding + body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def log_message(self, *arguments):
        pass
