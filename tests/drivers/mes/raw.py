"""An MES that answers with the very bytes that a test gives it."""

import json
from contextlib import closing, contextmanager
from http.client import parse_headers

from drivers.mes.rest import HttpMes
from linesvc.config.mes import MesConfig
from sim.listener import Listener


def reply(status, body=b"", *headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = [f"HTTP/1.1 {status} X", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(head).encode() + body


@contextmanager
def answering(answer, host="127.0.0.1", **keys):
    """`answer` is the bytes of every reply, or takes the socket and the request's number on it."""

    def serve(connection):
        with connection.makefile("rb") as stream:
            for number in range(100):
                if not stream.readline():
                    return
                stream.read(int(parse_headers(stream).get("Content-Length", 0)))
                answer(connection, number) if callable(answer) else connection.sendall(answer)

    with Listener(0, serve, lambda: False) as server:
        keys = {"url": f"http://{host}:{server.port}", "lookup_timeout_ms": 10_000} | keys
        with closing(HttpMes(MesConfig(**keys))) as mes:
            mes.config = MesConfig(**keys)
            yield mes
