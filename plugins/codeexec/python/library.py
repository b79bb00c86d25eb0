"""Builds the module that scripts import as sidecar_tools or hermes_tools."""

import _thread
import json
import os
import shlex
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any, Callable, TypeVar

    T = TypeVar("T")

# With its header, a frame stays within the 512 bytes that every pipe writes in one piece.
FRAME_BYTES = 480

POSITIONAL = {
    "terminal": "command timeout workdir",
    "process": "action session_id data",
    "read_file": "path offset limit",
    "write_file": "path content",
    "patch": "path old_string new_string replace_all",
    "search_files": "pattern target path file_glob limit offset output_mode context",
    "web_search": "query limit",
    "web_extract": "urls",
}


class Channel:
    """The script's end of the channel that channel.go describes."""

    def __init__(self, mark: str, max_bytes: int, replies: int, requests: int, pid: int) -> None:
        self.mark, self.max_bytes = mark.encode(), max_bytes
        self.replies, self.requests = os.fdopen(replies, "rb", closefd=False), requests
        self.pid = pid
        self.lock = _thread.allocate_lock()
        self.last_id = 0

    def call(self, tool: str, args: "dict[str, Any]") -> "dict[str, Any]":
        if os.getpid() != self.pid:
            raise RuntimeError("only the script's own process can call tools; use threads")
        with self.lock:
            self.last_id += 1
            request = {"id": self.last_id, "tool": tool, "args": args}
            line = json.dumps(request, default=os.fspath, allow_nan=False, ensure_ascii=False)
            self.send(line.encode(errors="replace"))
            return self.receive()

    def send(self, line: bytes) -> None:
        if len(line) > self.max_bytes:
            raise ValueError(f"the arguments are over {self.max_bytes >> 20} MiB; use a file")
        data = b"\n" + line + b"\n"  # the first ends a request that an exception cut short
        for start in range(0, len(data), FRAME_BYTES):
            piece = data[start : start + FRAME_BYTES]
            while True:
                try:
                    os.write(self.requests, b"%s%03d%s" % (self.mark, len(piece), piece))
                    break
                except BlockingIOError:  # a child, such as Node, can make stderr non-blocking
                    time.sleep(0.001)

    def receive(self) -> "dict[str, Any]":
        prefix = b"%d " % self.last_id
        for line in self.replies:
            if line.startswith(prefix):  # others answer calls that an exception abandoned
                result: dict[str, Any] = json.loads(line[len(prefix) :])
                return result
        raise ConnectionError("sidecar has gone")


def tool_function(channel: Channel, tool: str) -> "Callable[..., dict[str, Any]]":
    names = POSITIONAL.get(tool, "").split()

    def call(*values: object, **args: object) -> "dict[str, Any]":
        if len(values) > len(names):
            raise TypeError(f"{tool}() takes {len(names)} positional arguments; name the others")
        for name, value in zip(names, values):
            if name in args:
                raise TypeError(f"{tool}() got two values for {name!r}")
            args[name] = value
        return channel.call(tool, args)

    call.__name__ = call.__qualname__ = tool
    return call


def json_parse(text: str) -> "Any":
    """Parses JSON that may start with a BOM or hold raw control characters."""
    return json.loads(text.lstrip("\ufeff"), strict=False)


def shell_quote(value: object) -> str:
    """Makes a value one word of a shell command."""
    return shlex.quote(str(value))


def retry(fn: "Callable[[], T]", max_attempts: int = 3, delay: float = 2) -> "T":
    """Calls fn until it does not raise, doubling the delay each time."""
    for attempt in range(max_attempts - 1):
        try:
            return fn()
        except Exception:
            time.sleep(delay * 2**attempt)
    return fn()


def build(setup: bytes, replies: int, requests: int, pid: int) -> "ModuleType":
    given = json.loads(setup)
    channel = Channel(given["mark"], given["max_bytes"], replies, requests, pid)
    module = type(sys)("sidecar_tools", "The session's tools. Each returns its result as a dict.")
    members = vars(module)
    members.update(json_parse=json_parse, shell_quote=shell_quote, retry=retry)
    tools = {tool: tool_function(channel, tool) for tool in given["tools"] or ()}
    members.update(tools)
    for tool, function in tools.items():
        members.setdefault(tool.replace("-", "_").replace(".", "_"), function)
    return module
