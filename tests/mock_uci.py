"""The UCI service on loopback, with the ways in which it fails."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from benign_overfitting.data.uci import TABLES


def _served(table):
    """(header, rows, the column that is no feature), from the original files' own text."""
    if table.id == 1:
        return ["Sex", *table.columns], table.paths[0].read_text().splitlines(), "Sex"
    rows = [
        f"{line.replace(';', ',')},{colour}"
        for colour, path in zip(("red", "white"), table.paths, strict=True)
        for line in path.read_text().splitlines()[1:]
    ]
    return [*table.columns, "color"], rows, "color"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        stage = "api" if self.path.startswith("/api") else "csv"
        server.requests.append(stage)
        fault = None
        if stage == server.stage and server.times > 0:
            fault, server.times = server.fault, server.times - 1
        table = next((t for t in TABLES.values() if self.path.endswith(f"={t.id}")), None)
        if fault == "502":
            return self.send_error(502)
        if fault == "stall":
            return server.closing.wait(10)
        if fault == "html":
            return self._send(b"<!DOCTYPE html>\n<html>\n<body>Down for maintenance</body></html>")
        if table is None:
            return self._send(json.dumps({"status": 404, "message": "No such dataset"}).encode())
        header, rows, other = _served(table)
        if stage == "api":
            roles = {other: "Other", table.columns[-1]: "Target"}
            data = {
                "name": table.title,
                "data_url": f"{server.csv_root or server.root}/csv?id={table.id}",
                "variables": [
                    {"name": name, "role": roles.get(name, "Feature")} for name in header
                ],
                "additional_info": None,
                "intro_paper": None,
            }
            return self._send(json.dumps({"status": 200, "data": data}).encode())
        if fault == "changed":
            rows[7] = rows[7].replace("0.", "1.", 1)
        body = "\n".join([",".join(header), *rows, ""]).encode()
        if fault in ("cut", "cut silently"):
            return self._send(body[: len(body) // 2], len(body) if fault == "cut" else None)
        return self._send(body, len(body))

    def _send(self, body, length=None):
        self.send_response(200)
        if length is not None:
            self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class MockUci(ThreadingHTTPServer):
    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        self.api_url, self.csv_root = f"{self.root}/api", None
        self.requests, self.closing = [], threading.Event()
        self.fail(None, None, 0)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def fail(self, stage, fault, times=100):
        self.stage, self.fault, self.times = stage, fault, times

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self.shutdown()
        self.server_close()
