"""A sidecar plugin in Python: one tool, which counts the words in a file.

    python3 -m venv .venv && .venv/bin/pip install -r requirements.txt
    .venv/bin/python -m grpc_tools.protoc -I ../../sdk/pluginpb \\
        --python_out=. --pyi_out=. plugin.proto
    sidecar plugin add words "$PWD/.venv/bin/python" "$PWD/plugin.py"
"""

import hmac
import json
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import grpc
import plugin_pb2 as pb

PROTOCOL_VERSION = 1
CHUNK_BYTES = 1 << 20

WORD_COUNT = pb.Tool(
    name="word_count",
    description="Count the words in a file.",
    schema_json=json.dumps(
        {
            "type": "object",
            "properties": {"path": {"type": "string"}},
            "required": ["path"],
            "additionalProperties": False,
        }
    ),
    # The host judges the path as it does for its own tools.
    meanings={"path": pb.MEANING_PATH_READ},
)


def word_count(call: pb.Call, cancel: threading.Event) -> Iterator[pb.PluginMessage]:
    words, in_word = 0, False
    # Open the path that was judged, not the argument.
    with open(call.paths["path"], "rb") as file:
        while not cancel.is_set() and (chunk := file.read(CHUNK_BYTES)):
            continues_word = in_word and not chunk[:1].isspace()
            words += len(chunk.split()) - continues_word
            in_word = not chunk[-1:].isspace()
            yield pb.PluginMessage(output=f"{words} words so far\n".encode())
    result = pb.Result(json=json.dumps({"words": words}), interrupted=cancel.is_set())
    yield pb.PluginMessage(result=result)


def watch(messages: Iterator[pb.HostMessage], cancel: threading.Event) -> None:
    """Sets cancel when the host says so, or when the stream ends."""
    try:
        for message in messages:
            if message.HasField("cancel"):
                break
    except grpc.RpcError:
        pass
    cancel.set()


class Plugin:
    def __init__(self, secret: str) -> None:
        self.secret = secret

    def admit(self, context: grpc.ServicerContext) -> None:
        given = dict(context.invocation_metadata()).get("sidecar-secret", "")
        if not hmac.compare_digest(str(given), self.secret):
            context.abort(grpc.StatusCode.UNAUTHENTICATED, "only the host may call")

    def get_manifest(self, _: pb.Empty, context: grpc.ServicerContext) -> pb.Manifest:
        self.admit(context)
        return pb.Manifest(name="words", tools=[WORD_COUNT])

    def invoke(
        self, messages: Iterator[pb.HostMessage], context: grpc.ServicerContext
    ) -> Iterator[pb.PluginMessage]:
        self.admit(context)
        call, cancel = next(messages).start, threading.Event()
        threading.Thread(target=watch, args=(messages, cancel), daemon=True).start()
        try:
            yield from word_count(call, cancel)
        except OSError as error:
            failure = pb.Result(json=json.dumps({"error": str(error)}), failed=True)
            yield pb.PluginMessage(result=failure)

    def handler(self) -> grpc.GenericRpcHandler:
        return grpc.method_handlers_generic_handler(
            "sidecar.plugin.v1.Plugin",
            {
                "GetManifest": grpc.unary_unary_rpc_method_handler(
                    self.get_manifest,
                    pb.Empty.FromString,
                    pb.Manifest.SerializeToString,
                ),
                "Invoke": grpc.stream_stream_rpc_method_handler(
                    self.invoke,
                    pb.HostMessage.FromString,
                    pb.PluginMessage.SerializeToString,
                ),
            },
        )


def main() -> None:
    if os.environ.get("SIDECAR_PLUGIN") != "1":
        sys.exit("This is a sidecar plugin, which the host starts. See its docstring.")
    plugin = Plugin(secret=sys.stdin.readline().strip())
    folder = os.environ["PLUGIN_UNIX_SOCKET_DIR"]
    socket = os.path.join(folder, "plugin")
    server = grpc.server(ThreadPoolExecutor(max_workers=32), [plugin.handler()])
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    print(f"1|{PROTOCOL_VERSION}|unix|{socket}|grpc", flush=True)

    sys.stdin.read()  # ends when the host stops or dies
    server.stop(grace=None)
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main()
