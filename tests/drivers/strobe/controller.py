"""A Modbus controller written from the specification, whose replies a test can spoil."""

import os
import select
import socketserver
import struct
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress


class Controller:
    """`spoil(request, reply)` returns the reply to send instead, or None for silence."""

    def __init__(self):
        self.registers = defaultdict(int)
        self.coils = defaultdict(bool)
        self.functions = {1, 3, 5, 6, 15, 16}
        self.requests = []
        self.signs_as = b""  # The unit ID in its replies over TCP, if not the one asked for.
        self.spoil = lambda request, reply: reply

    def answer(self, request):
        self.requests.append(request)
        return self.spoil(request, self._reply(request))

    def _reply(self, request):
        function = request[0]
        if function not in self.functions:
            return bytes([function | 0x80, 1])
        address, number = struct.unpack_from(">HH", request, 1)
        if address > 1000:
            return bytes([function | 0x80, 2])
        if function == 1:
            return bytes([1, 1, self.coils[address]])
        if function in (5, 15):
            self.coils[address] = number == 0xFF00 if function == 5 else bool(request[6] & 1)
            return request[:5]
        if function == 3:
            words = [self.registers[address + i] for i in range(number)]
            return struct.pack(f">BB{number}H", 3, 2 * number, *words)
        words = [number] if function == 6 else struct.unpack_from(f">{number}H", request, 6)
        self.registers.update(enumerate(words, address))
        return request[:5]


@contextmanager
def over_tcp(controller):
    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                while header := self.rfile.read(7):
                    request = self.rfile.read(int.from_bytes(header[4:6]) - 1)
                    if header[2:4] != bytes(2) or not request:
                        return
                    if reply := controller.answer(request):
                        length = (len(reply) + 1).to_bytes(2)
                        self.wfile.write(
                            header[:4] + length + (controller.signs_as or header[6:]) + reply
                        )

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield {"host": "127.0.0.1", "port": server.server_address[1]}
        finally:
            server.shutdown()


def _with_crc(frame):
    crc = 0xFFFF
    for byte in frame:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0xA001 if crc & 1 else 0)
    return frame + crc.to_bytes(2, "little")


@contextmanager
def over_serial(controller, echo=False):
    ours, theirs = os.openpty()
    stop = threading.Event()

    def serve():
        while not stop.is_set():
            if select.select([ours], [], [], 0.02)[0]:
                frame = os.read(ours, 256)
                os.write(ours, frame * echo)
                if frame == _with_crc(frame[:-2]) and (reply := controller.answer(frame[1:-2])):
                    os.write(ours, _with_crc(frame[:1] + reply))

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield {"driver": "modbus-rtu", "serial_port": os.ttyname(theirs), "parity": "none"}
    finally:
        stop.set()
        thread.join()
        os.close(ours)
        os.close(theirs)
