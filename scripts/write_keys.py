#!/usr/bin/env python3
"""Print `python/schlieren/keys.py`: a `TypedDict` for each table of a case.

It reads the output of `schlieren schema` on standard input.
"""

import json
import sys
import textwrap
from typing import Any

Schema = dict[str, Any]

HEADER = '''"""The keys of a case as type hints, for editors and type checkers.

`scripts/write_keys.py` writes this file from the definition of the case format.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Required, TypedDict


class DataFrame(Protocol):
    """A `Table`, or a table of pandas, Polars or pyarrow."""

    @property
    def columns(self) -> Any: ...


Number: TypeAlias = float | np.floating[Any] | np.integer[Any]
Quantity: TypeAlias = Number | str
Numbers: TypeAlias = ArrayLike
File: TypeAlias = "str | os.PathLike[str] | ArrayLike | Mapping[str, ArrayLike] | DataFrame"'''
# Python has more kinds of these than TOML.
WRITTEN_BY_HAND = ("file", "numbers")
QUANTITY = [{"type": "number"}, {"type": "string"}]
PLAIN = {"number": "Number", "string": "str", "boolean": "bool"}
COMMENT_WIDTH = 90


def class_name(name: str) -> str:
    return name.title().replace("_", "")


def hint(schema: Schema) -> str:
    if "$ref" in schema:
        return class_name(schema["$ref"].rpartition("/")[2])
    if "enum" in schema:
        return f"Literal[{', '.join(map(repr, schema['enum']))}]"
    if options := schema.get("anyOf", schema.get("allOf")):
        return "Quantity" if options == QUANTITY else " | ".join(map(hint, options))
    if schema["type"] == "array":
        return f"Sequence[{hint(schema['items'])}] | NDArray[Any]"
    if schema["type"] == "object":
        item = hint(schema["additionalProperties"])
        # The labels of voxels are numbers.
        return f"Mapping[str, {item}]" + (" | Mapping[int, str]" if item == "str" else "")
    return PLAIN[schema["type"]]


def definition(name: str, schema: Schema) -> str:
    if "properties" not in schema:
        return f'{name}: TypeAlias = "{hint(schema)}"'
    # Some keys are keywords of Python, which a class cannot have.
    lines = [f"{name} = TypedDict(", f'    "{name}",', "    {"]
    for key, own in schema["properties"].items():
        is_required = key in schema["required"] and key != "format"
        text = " ".join(own["description"].split())
        text += f" The default is {own['default']!r}." if "default" in own else ""
        lines += [f"        # {line}" for line in textwrap.wrap(text, COMMENT_WIDTH)]
        kind = f"Required[{hint(own)}]" if is_required else hint(own)
        lines.append(f'        "{key}": "{kind}",')
    return "\n".join([*lines, "    },", "    total=False,", ")"])


def module(schema: Schema) -> str:
    tables = {**schema["definitions"], "case": schema}
    names = sorted(tables.keys() - WRITTEN_BY_HAND)
    return "\n\n".join([HEADER, *(definition(class_name(own), tables[own]) for own in names)])


if __name__ == "__main__":
    print(module(json.load(sys.stdin)))
