"""An HTTP server on loopback that passes requests on to ClickHouse, and lets a test step in at any of them."""
import http.client
import threading
import urllib.parse
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        query = urllib.parse.parse_qs(urllib.parse.urlsplit(self.path).query).get("query")
        self.sql = query[0] if query else self.body.decode()
        self.server.seen.append(self.sql)
        self.close_connection = True
        with suppress(OSError, http.client.HTTPException):
            answer = self.server.step_in(self)
            self.close_connection = not answer
            if answer:
                self.send_response(answer[0])
                self.send_header("Content-Length", len(answer[1]))
                self.end_headers()
                self.wfile.write(answer[1])
                self.server.answered += len(answer[1])

    def pass_on(self, share=1, meanwhile=None):
        """The engine's status and answer. With a smaller share of the body, the connection is then dropped."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.engine.port)) as engine:
            engine.request("POST", self.path, self.body[:int(share * len(self.body))], dict(self.headers))
            if meanwhile:
                meanwhile()
            answer = engine.getresponse() if share == 1 else None
            return answer and (answer.status, answer.read())

    def log_message(self, *_):
        pass


@contextmanager
def relay(engine, step_in=Request.pass_on, tls=None):
    """`step_in` takes a Request, and gives a status and a body, or None to hang up."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Request) as server:
        server.engine, server.step_in, server.seen, server.answered = engine, step_in, [], 0
        server.handle_error = lambda *_: None
        server.url = lambda database, selection="": engine.url(database, selection).replace(
            f"clickhouse://127.0.0.1:{engine.port}", f"clickhouse{'s' if tls else ''}://127.0.0.1:{server.server_port}")
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
