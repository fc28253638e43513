#!/usr/bin/env python3
"""Check that no files or folders of one module import each other in a circle.

An import of a name that a `mod.rs` re-exports counts as an import of the file that defines it.
Arguments are folders of `src/` to which the report is limited.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"
Module = tuple[str, ...]


def expanded(tree: str) -> Iterator[str]:
    """`a::{b, c::d}` gives `a::b` and `a::c::d`."""
    inner = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if not inner:
        yield from filter(None, map(str.strip, tree.split(",")))
        return
    flat = ", ".join(inner[1] + own.strip() for own in inner[2].split(",") if own.strip())
    yield from expanded(tree[: inner.start()] + flat + tree[inner.end() :])


class Crate:
    def __init__(self) -> None:
        self.files: dict[Module, str] = {}
        for path in SOURCE.rglob("*.rs"):
            parts = path.relative_to(SOURCE).with_suffix("").parts
            code = re.sub(r"//.*", "", path.read_text().split("#[cfg(test)]\nmod tests {")[0])
            if parts[0] != "cli" and parts[-1] != "tests":
                self.files[parts[:-1] if parts[-1] in ("mod", "lib") else parts] = code

    def imports(self, module: Module, prefix: str) -> Iterator[str]:
        for tree in re.findall(rf"^\s*{prefix}use ([^;]*);", self.files[module], re.M):
            yield from expanded(tree)

    def defining(self, module: Module, written: str) -> Module | None:
        """The file that defines what a path names, unless that is in another crate."""
        first, *rest = written.split(" as ")[0].split("::")
        if first == "crate":
            module = ()
        elif first in ("super", "self") or (*module, first) in self.files:
            rest = [first, *rest]
        else:
            return None
        for name in rest:
            if name == "super":
                module = module[:-1]
            elif (*module, name) in self.files:
                module = (*module, name)
            elif name != "self":
                for own in self.imports(module, r"(?:pub(?:\([^)]*\))? )?"):
                    if re.search(rf"\b{re.escape(name)}$", own):
                        return self.defining(module, own)
                break
        return module

    def graphs(self) -> dict[Module, dict[str, set[str]]]:
        """For each folder, which of its entries import which. Its `mod.rs` is an entry too."""
        graphs: dict[Module, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for module, code in self.files.items():
            code = re.sub(
                r"^\s*(pub(\([^)]*\))? )?use [^;]*;|pub\(in [^)]*\)", "", code, flags=re.M
            )
            inline = re.findall(r"(?<![$\w:])(?:crate|super)(?:::\w+)+", code)
            for written in [*self.imports(module, ""), *inline]:
                target = self.defining(module, written)
                if target is not None and target != module:
                    a, b = (*module, "mod.rs"), (*target, "mod.rs")
                    depth = next(n for n in range(len(a)) if a[n] != b[n])
                    graphs[a[:depth]][a[depth]].add(b[depth])
        return graphs


def main() -> None:
    circles = []
    for folder, graph in sorted(Crate().graphs().items()):
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            if not sys.argv[1:] or folder[:1] in [(name,) for name in sys.argv[1:]]:
                circles.append(f"{'/'.join(['src', *folder])}: {' -> '.join(error.args[1][::-1])}")
    print(*circles, sep="\n", end="\n" * bool(circles))
    sys.exit(bool(circles))


if __name__ == "__main__":
    main()
