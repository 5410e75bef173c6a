"""Stillholds' digests and versions, with the standard library alone. docs/digests.md specifies them."""
import hashlib
import json
import math
from decimal import Decimal


def version_of(value):
    """The version that the service gives a value which was sent without one."""
    return digest("value", value)[: len("sha256:") + 32]


def digest(domain, value):
    text = f"stillholds.v1\n{domain}\n{canonical(value)}"
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def canonical(value):
    """RFC 8785. `json.dumps(sort_keys=True)` writes numbers and orders keys in another way."""
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise TypeError("The keys of a JSON object are strings.")
        keys = sorted(value, key=lambda key: key.encode("utf-16-be"))
        return "{" + ",".join(f"{canonical(key)}:{canonical(value[key])}" for key in keys) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(canonical, value)) + "]"
    if isinstance(value, (int, float)) and not isinstance(value, bool):
        return number(value)
    return json.dumps(value, ensure_ascii=False)


def number(value):
    """As JavaScript writes it: the shortest digits, with an exponent below 1e-6 and from 1e21."""
    if isinstance(value, int) and abs(value) > 2**53:
        raise ValueError("Whole numbers beyond 2^53 lose digits: send this one as a string.")
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a JSON number.")
    if value == 0:
        return "0"
    shortest = Decimal(repr(float(value)).removesuffix(".0"))
    return format(shortest, "f" if 1e-6 <= abs(value) < 1e21 else "e")
