"""A template as bytes: one line of JSON that describes its arrays, then their contents."""

import json
import math

import numpy as np

from pulsegate.recognition.traits.template import Template


def encode(template: Template) -> bytes:
    layout = {name: [part.dtype.str, part.shape] for name, part in template.parts.items()}
    header = json.dumps({"quality": template.quality, "parts": layout}).encode()
    return b"".join([header, b"\n", *(part.tobytes() for part in template.parts.values())])


def decode(data: bytes) -> Template:
    offset = data.index(b"\n") + 1
    header, parts = json.loads(data[:offset]), {}
    for name, (kind, shape) in header["parts"].items():
        parts[name] = np.frombuffer(data, kind, math.prod(shape), offset).reshape(shape)
        offset += parts[name].nbytes
    return Template(parts, header["quality"])
