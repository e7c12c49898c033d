"""Cases for getters, as data, so that one test can tell which getter lacks any."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import pytest

from deskgym.osworld import checking
from deskgym.osworld.assets import Assets
from deskgym.osworld.context import Context
from deskgym.osworld.parts import GETTERS, STEPS
from deskgym.osworld.schema import TaskFile


@dataclass
class Holds:
    """Equal to the path of a file with this content."""

    data: bytes

    def __eq__(self, path):
        return isinstance(path, str) and Path(path).read_bytes() == self.data


@dataclass
class Such:
    """Equal to what passes the test."""

    test: Any

    def __eq__(self, value):
        return bool(self.test(value))


@dataclass
class Case:
    """`want` is a value or an exception's class. `given` is the state, in the terms of the test that plays it."""

    finds: bool
    getter: str
    want: Any
    given: Any
    keys: dict

    def check(self, context):
        if isinstance(self.want, type):
            with pytest.raises(self.want):
                get(context, self.getter, **self.keys)
        else:
            value = get(context, self.getter, **self.keys)
            assert self.want == value, f"{self.getter} gave {value!r:.1000}"


def finds(getter, want, given=None, /, **keys):
    """The desktop holds what a task would ask for."""
    return Case(True, getter, want, given, keys)


def misses(getter, want, given=None, /, **keys):
    """It holds something else, or nothing, or the task is wrong."""
    return Case(False, getter, want, given, keys)


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[f"{c.getter}-{'finds' if c.finds else 'misses'}" for c in cases])


def _call(part, context, keys, **fields):
    """As an episode does: the loader's check, `prepare`, and then the function."""
    task = {"id": "t", "instruction": "i", "evaluator": {"func": "infeasible"}} | fields
    checking.check(TaskFile.model_validate(task), "task.json")
    if part.prepare:
        part.prepare(context.assets, keys)
    return part.function(context, **keys)


def get(context, name, /, **keys):
    evaluator = {"func": "exact_match", "result": {"type": name} | keys, "expected": {"type": "rule", "rules": {}}}
    return _call(GETTERS[name], context, keys, evaluator=evaluator)


def do(context, name, /, **parameters):
    _call(STEPS[name], context, parameters, config=[{"type": name, "parameters": parameters}])


def new_context(machine, folder):
    (folder / "episode").mkdir()
    return Context(machine, folder / "episode", Assets("task", folder / "assets"))


class Handler(BaseHTTPRequestHandler):
    def reply(self, status, body=b"", **headers):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"Content_Type": "text/html", "Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.connect = lambda: socket.create_connection(server.server_address)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
