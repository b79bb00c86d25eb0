"""Runs one script as __main__. The plugin sends this file on stdin.

It is compiled for every call, so it stays short, imports only what Python has
already loaded, and leaves sidecar_tools until a script asks for it.
"""

import _thread
import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType, TracebackType
    from typing import Any

# No file has this name. Without the suffix, linecache would not ask for the source.
SCRIPT_NAME = "<script>.py"
TOOLS_NAME = "<sidecar_tools>"


def receive() -> bytes:
    """Reads a length and that many bytes. What arrives cut short is not run."""
    size = int(sys.stdin.buffer.readline())
    data = sys.stdin.buffer.read(size)
    if len(data) < size:
        sys.exit("the script did not arrive whole")
    return data


def standard(name: str) -> "Any":
    """Imports from the standard library, even beside a project's own json.py."""
    path = sys.path
    sys.path = [entry for entry in path if entry]
    try:
        return __import__(name)
    finally:
        sys.path = path


class Loader:
    """Gives tracebacks the script's source, and import statements the tools."""

    def __init__(self) -> None:
        self.library, self.setup, self.script = receive(), receive(), receive().decode()
        # The copies are not inherited, and survive whatever the script redirects.
        self.replies, self.requests = os.dup(0), os.dup(2)
        self.pid = os.getpid()
        self.tools: ModuleType | None = None
        self.loading = _thread.allocate_lock()

    def get_source(self, name: str) -> str:
        return self.script

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        if name not in ("sidecar_tools", "hermes_tools"):
            return None
        spec: ModuleSpec = sys.modules["_frozen_importlib"].ModuleSpec(name, self)
        return spec

    def create_module(self, spec: "ModuleSpec") -> "ModuleType":
        with self.loading:
            if self.tools is None:
                for name in ("json", "shlex", "time"):
                    standard(name)
                library: dict[str, Any] = {"__name__": "sidecar_tools"}
                exec(compile(self.library, TOOLS_NAME, "exec"), library)
                self.tools = library["build"](self.setup, self.replies, self.requests, self.pid)
            return self.tools

    def exec_module(self, module: "ModuleType") -> None:
        pass


def report(kind: object, error: BaseException, trace: "TracebackType | None") -> None:
    """Prints a traceback with the script's lines, and without this file's frames."""
    while trace and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    standard("traceback").print_exception(kind, error, trace)


def report_thread(failure: "Any") -> None:
    if failure.exc_type is not SystemExit:
        print(f"Exception in thread {getattr(failure.thread, 'name', '')}:", file=sys.stderr)
        report(failure.exc_type, failure.exc_value, failure.exc_traceback)


def main() -> None:
    loader = Loader()
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    for name in ("stdout", "stderr"):
        getattr(sys, name).reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    sys.meta_path.insert(0, loader)
    sys.excepthook = report
    if "threading" in sys.modules:
        vars(sys.modules["threading"])["excepthook"] = report_thread
    else:
        vars(_thread)["_excepthook"] = report_thread  # threading takes it from there

    script = type(sys)("__main__")
    vars(script).update(__loader__=loader, __builtins__=builtins)
    sys.modules["__main__"] = script
    sys.argv = [SCRIPT_NAME]
    exec(compile(loader.script, SCRIPT_NAME, "exec"), vars(script))


main()
