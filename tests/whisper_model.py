"""Downloads openai/whisper-tiny and writes it in whisper.cpp's format: whisper_model.py OUTPUT.

The tests use the publisher's own weights. This needs numpy, and no torch.
"""

from __future__ import annotations

import json
import os
import struct
import sys
import urllib.request
from typing import Any, Iterator

import numpy as np

HUB = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
MAGIC = 0x67676D6C
SIZES = (
    "vocab_size max_source_positions d_model encoder_attention_heads encoder_layers "
    "max_target_positions d_model decoder_attention_heads decoder_layers num_mel_bins"
).split()

# From the hub's names for tensors to whisper.cpp's, applied in this order.
RENAMES = (
    ("model.", ""),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("embed_positions.weight", "positional_embedding"),
    ("embed_tokens", "token_embedding"),
    ("layers", "blocks"),
    ("final_layer_norm", "mlp_ln"),
    ("_layer_norm", "_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
)


def fetch(name: str) -> bytes:
    url = f"{HUB}/openai/whisper-tiny/resolve/main/{name}"
    with urllib.request.urlopen(url, timeout=300) as reply:
        return bytes(reply.read())


def integers(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def vocabulary(ids: dict[str, int]) -> Iterator[bytes]:
    # A token spells a visible byte as itself, and the others as the characters from 256 on.
    invisible = [*range(33), *range(127, 161), 173]
    to_byte = {256 + index: byte for index, byte in enumerate(invisible)}
    yield integers(len(ids))
    for token in sorted(ids, key=ids.__getitem__):
        raw = token.translate(to_byte).encode("latin-1")
        yield integers(len(raw)) + raw


def tensors(safetensors: bytes) -> Iterator[bytes]:
    start = 8 + int.from_bytes(safetensors[:8], "little")
    index: dict[str, Any] = json.loads(safetensors[8:start])
    for name, entry in index.items():
        if not name.startswith("model."):
            continue
        for old, new in RENAMES:
            name = name.replace(old, new)
        shape = entry["shape"]
        half = len(shape) > 1 and "positional" not in name
        if "conv" in name and name.endswith("bias"):
            shape = [*shape, 1]
        first, end = entry["data_offsets"]
        values = np.frombuffer(safetensors[start + first : start + end], "<f4")
        yield integers(len(shape), len(name), half, *reversed(shape)) + name.encode()
        yield values.astype("<f2" if half else "<f4").tobytes()


def main(output: str) -> None:
    config = json.loads(fetch("config.json"))
    filters = np.array(json.loads(fetch("preprocessor_config.json"))["mel_filters"], "<f4")
    with open(output + ".part", "wb") as file:
        file.write(integers(MAGIC, *(config[name] for name in SIZES), 1))  # 1 is half precision
        file.write(integers(*filters.shape) + filters.tobytes())
        file.writelines(vocabulary(json.loads(fetch("vocab.json"))))
        file.writelines(tensors(fetch("model.safetensors")))
    os.replace(output + ".part", output)


if __name__ == "__main__":
    main(sys.argv[1])
