"""A package registry on loopback that answers only those who know its secret."""

import http.server
import io
import ssl
import subprocess
import threading
import zipfile
from base64 import b64encode
from contextlib import contextmanager

SECRET = "s3cret-of-the-team"
BASIC = "Basic " + b64encode(f"team:{SECRET}".encode()).decode()


@contextmanager
def private_index(files, authorization=BASIC, certificate=None):
    """Yields `host:port`. `files` maps paths to contents, and may be filled in later.

    With `certificate`, a path, it speaks TLS, and writes there what a client must trust.
    """

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            allowed = self.headers["Authorization"] == authorization
            body = files.get(self.path, b"") if allowed else b""
            self.send_response(401 if not allowed else 200 if self.path in files else 404)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if certificate:
            server.socket = _self_signed(certificate).wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _self_signed(certificate):
    key = certificate.with_suffix(".key")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=index -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()
