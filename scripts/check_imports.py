#!/usr/bin/env python3
"""Check the layers of the crate, and that no files or folders import each other in a cycle.

An import of a name that a `mod.rs` re-exports counts as an import of the file that defines it. A
re-export of a module's own item is an import only if the module uses the item too. Unit tests and
calls of methods are not seen. Arguments are modules of `src/` to which the report is limited.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

SOURCE = Path(__file__).parent.parent / "src"
# A module imports only from the rows above it, so `lattice` and `photon` never import each other.
LAYERS = [
    "error text",
    "statistics units",
    "io",
    "formula mesh",
    "device",
    "schedule",
    "cluster",
    "field",
    "lattice photon",
    "coupling gdml",
    "output",
    "setup",
    "case",
    "simulation",
    "run",
    "bench",
    "cli",
]
# Release 0.1 had `Run` and its results in `case`, which therefore re-exports them from below.
RELEASED_PATHS = {("case",)}
COMMENT_OR_LITERAL = re.compile(
    r'//[^\n]*|/\*.*?\*/|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"' r"|'(?:\\.[^']*|[^'\\])'", re.S
)
USE = re.compile(r"\b(pub(?:\([^)]*\))?\s+)?use\s+([\w{:$][^;]*);")
ITEM = re.compile(
    r"(?<![\w'*])(?:struct|enum|trait|type|(?:const )?fn|const|static|macro_rules!) (\w+)"
)
# A lone word in lower case may be a variable or a field, so it counts only where it is called.
PATH = re.compile(r"(?<![\w$])(?<!::)(?<!(?<!\.)\.)(?:\w+(?:::\w+)+|[A-Z]\w*|\w+(?=!?\())")
Module = tuple[str, ...]


def expanded(tree: str) -> Iterator[str]:
    """Flatten a use tree: `a::{b, c::d}` gives `a::b` and `a::c::d`."""
    inner = re.search(r"([\w:]*)\{([^{}]*)\}", tree)
    if not inner:
        yield from filter(None, map(str.strip, tree.split(",")))
        return
    flat = ", ".join(inner[1] + own.strip() for own in inner[2].split(",") if own.strip())
    yield from expanded(tree[: inner.start()] + flat + tree[inner.end() :])


class File:
    """The names that a Rust file imports, defines and uses."""

    def __init__(self, text: str) -> None:
        code = re.split(r"^#\[cfg\(test\)\]\n(?:pub\S* )?mod \w+ \{", text, flags=re.M)[0]
        code = COMMENT_OR_LITERAL.sub('""', code).replace("$crate", "crate")
        # Each entry is a name, its path, and whether it is re-exported. A glob has the name `*`.
        self.imports: list[tuple[str, str, bool]] = []
        for visibility, tree in USE.findall(code):
            for entry in expanded(tree):
                path, _, alias = entry.partition(" as ")
                path = path.removesuffix("::self")
                self.imports.append((alias or path.split("::")[-1], path, bool(visibility)))
        code = re.sub(r"pub\([^)]*\)|\bmod \w+;", "", USE.sub("", code))
        self.items = set(ITEM.findall(code))
        self.paths = set(PATH.findall(ITEM.sub("", code)))


class Crate:
    def __init__(self, source: Path) -> None:
        self.files: dict[Module, File] = {}
        for path in source.rglob("*.rs"):
            parts = path.relative_to(source).with_suffix("").parts
            if "tests" not in parts and parts != ("main",):
                module = parts[:-1] if parts[-1] in ("mod", "lib") else parts
                self.files[module] = File(path.read_text())

    def look_up(self, module: Module, name: str, seen: frozenset[Module]) -> Module | None:
        """The file that defines a name in the scope of a module, if the crate defines it."""
        if (*module, name) in self.files:
            return (*module, name)
        if (*module, name) in seen:
            return None
        seen |= {(*module, name)}
        file = self.files[module]
        for own, path, _ in file.imports:
            # A macro is exported by a `use` of its bare name.
            if own == name and path != name:
                return self.resolve(module, path, seen)
        if name in file.items:
            return module
        globs = (path for own, path, _ in file.imports if own == "*")
        parents = (self.resolve(module, path.removesuffix("::*"), seen) for path in globs)
        found = (self.look_up(parent, name, seen) for parent in parents if parent is not None)
        return next((own for own in found if own is not None), None)

    def resolve(
        self, module: Module, path: str, seen: frozenset[Module] = frozenset()
    ) -> Module | None:
        """The file that defines what a path names, if the crate defines it."""
        names = path.split("::")
        for position, name in enumerate(names):
            if name == "crate":
                module = ()
            elif name == "super":
                module = module[:-1]
            elif name != "self":
                found = self.look_up(module, name, seen)
                if found is None:
                    # An item that a macro defines is in the module that the path has reached.
                    is_foreign = any(own == name for own, *_ in self.files[module].imports)
                    return None if position == 0 or is_foreign else module
                if found[-1:] != (name,):
                    return found
                module = found
        return module

    def dependencies(self, module: Module) -> set[Module]:
        file = self.files[module]
        # A function may share its name with a module.
        paths = {own for own in file.paths if "::" in own or (*module, own) not in self.files}
        found = {self.resolve(module, path) for path in paths}
        for name, path, is_reexport in file.imports:
            target = None if name == "*" else self.resolve(module, path)
            if target is None or (is_reexport and module in RELEASED_PATHS):
                continue
            if not (is_reexport and target[: len(module)] == module):
                found.add(target)
        return {own for own in found if own is not None and own != module}

    def graphs(self) -> dict[Module, dict[str, set[str]]]:
        """For each folder, which of its entries import which. Its `mod.rs` is an entry too."""
        graphs: dict[Module, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for module in sorted(self.files):
            for target in sorted(self.dependencies(module)):
                a, b = (*module, "mod.rs"), (*target, "mod.rs")
                depth = next(n for n in range(len(a)) if a[n] != b[n])
                graphs[a[:depth]][a[depth]].add(b[depth])
        return graphs


def faults(crate: Crate) -> Iterator[tuple[list[str], str]]:
    """Each fault, after the top-level modules that it concerns."""
    for folder, graph in sorted(crate.graphs().items()):
        try:
            TopologicalSorter({name: sorted(graph[name]) for name in graph}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            yield list(folder[:1]) or cycle, f"{'/'.join(['src', *folder])}: {' -> '.join(cycle)}"
    layer = {name: row for row, names in enumerate(LAYERS) for name in names.split()}
    for name in sorted({module[0] for module in crate.files if module} - layer.keys()):
        yield [name], f"src/{name} is missing from LAYERS"
    for module in sorted(own for own in crate.files if own and own[0] in layer):
        others = {target[0] for target in crate.dependencies(module) if target} - {module[0]}
        for other in sorted(others & layer.keys()):
            if layer[other] >= layer[module[0]]:
                yield [module[0]], f"src/{'/'.join(module)} must not import `{other}`; see LAYERS"


def main() -> None:
    chosen = set(sys.argv[1:])
    shown = [text for names, text in faults(Crate(SOURCE)) if not chosen or chosen & set(names)]
    for text in shown:
        print(text)
    sys.exit(bool(shown))


if __name__ == "__main__":
    main()
