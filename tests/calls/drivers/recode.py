"""Replaces each message of a JSON file with what decoding and encoding it gives."""

import json
import sys
from pathlib import Path

from jobs.runtime.calls import codec
from jobs.runtime.calls.questions import Questions


def recoded(text):
    try:
        message = codec.decode(bytes.fromhex(text), Questions())
    except ValueError:
        return "refused"
    return codec.encode(message, Questions()).hex() if isinstance(message, list) else "no list"


path = Path(sys.argv[1])
path.write_text(json.dumps(list(map(recoded, json.loads(path.read_text())))))
