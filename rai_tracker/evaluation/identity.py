"""Short, stable ids for settings."""

import hashlib
import json
from typing import Any


def digest(content: Any) -> str:
    """The same for equal JSON, whatever the order of its keys, and for 2 and 2.0."""
    plain = json.loads(json.dumps(content, default=str), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]
