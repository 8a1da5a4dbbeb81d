"""Mosquitto as a child process, and a subscriber to it."""

import getpass
import json
import os
import shutil
import socket
import subprocess
import uuid
from contextlib import contextmanager

from paho.mqtt import client as paho

from tests.waiting import eventually

PROGRAM = shutil.which("mosquitto", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Mosquitto:
    """`port` has the settings given; `open_port` is for the subscriber."""

    def __init__(self, folder, settings="allow_anonymous true", general=""):
        self.port, self.open_port = free_port(), free_port()
        self._config = folder / "mosquitto.conf"
        self._config.write_text(
            f"per_listener_settings true\nuser {getpass.getuser()}\nlog_dest none\n"
            f"set_tcp_nodelay true\n{general}\n"
            f"listener {self.port} 127.0.0.1\n{settings}\n"
            f"listener {self.open_port} 127.0.0.1\nallow_anonymous true\n"
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self.process = subprocess.Popen([PROGRAM, "-c", self._config])
        eventually(self._listens, 20)

    def kill(self):
        self.process.kill()
        self.process.wait()

    @contextmanager
    def subscribed(self):
        """Gives a growing list of the last part of each message's topic, and its JSON."""
        heard, ready = [], []
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, uuid.uuid4().hex, False)
        client.reconnect_delay_set(1, 1)
        client.on_connect = lambda *_: client.subscribe("#", qos=1)
        client.on_subscribe = lambda *_: ready.append(True)
        client.on_message = lambda _client, _data, message: heard.append(
            (message.topic.rpartition("/")[2], json.loads(message.payload))
        )
        client.connect("127.0.0.1", self.open_port)
        client.loop_start()
        try:
            eventually(lambda: ready)
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()

    def _listens(self):
        assert self.process.poll() is None, "Mosquitto refuses its config"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.open_port)) == 0
