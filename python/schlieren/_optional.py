"""Imports the packages that only some calls need."""

import importlib
from typing import Any


def need(module: str, call: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as cause:
        package = module.partition(".")[0]
        raise ImportError(f"`{call}` needs {package}: pip install {package}") from cause
