#!/usr/bin/env python3
"""Check that each kernel file can be read alone, and that each shared struct has a layout test.

A file includes the files whose functions, types and macros it uses. Its head lists what it expects
from elsewhere, mostly the host's definitions, after a line `// Expects:`, in the form
`//   NAME, NAME: meaning`. Arguments are folders of `cl/` to which the report is limited.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parent.parent
KERNELS = ROOT / "cl"
# These macros belong to OpenCL C itself.
BUILT_IN = re.compile(
    r"(CLK|FLT|DBL|M|FP)_\w+|(U?(INT|LONG|SHRT|CHAR))_(MAX|MIN)|INFINITY|NAN|MAXFLOAT|_\w+"
)
DEFINITIONS = [
    r"^\s*#\s*define\s+(\w+)",
    r"^(?:\w[\w \t*]*[ *])(\w+)\(",
    r"^typedef\b[^;{]*?(\w+);",
    r"^(?:typedef [^\n]*)?\}\s*(\w+);",
    r"^constant [\w ]*?(\w+)\s*[\[=]",
]


@cache
def code_of(path: Path) -> str:
    """The text of a file without its comments, strings, pragmas and includes."""
    return re.sub(r'//.*|/\*(?s:.*?)\*/|"[^"\n]*"|#\s*(pragma|include).*', "", path.read_text())


@cache
def defined_in(path: Path) -> frozenset[str]:
    code = code_of(path)
    names = [name for pattern in DEFINITIONS for name in re.findall(pattern, code, re.M)]
    for members in re.findall(r"\benum\s*\w*\s*\{(.*?)\}", code, re.S):
        names += re.findall(r"(?:^|,)\s*(\w+)", members)
    return frozenset(names) - {"__attribute__"}


def included_by(path: Path) -> list[Path]:
    names = re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M)
    return [KERNELS / name.replace("schlieren/", "include/") for name in names]


def reached_from(path: Path, chain: tuple[Path, ...] = ()) -> set[Path]:
    if path in chain or not path.is_file():
        raise SystemExit(f"{chain[-1]}: {path} is missing, or includes this file in turn")
    return {path}.union(*(reached_from(own, (*chain, path)) for own in included_by(path)))


def expected_by(path: Path) -> set[str]:
    listing = re.search(r"^// Expects:\n((?://  .*\n)+)", path.read_text(), re.M)
    rows = re.findall(r"^//   (\w[\w, ]*):", listing[1] if listing else "", re.M)
    return {name for row in rows for name in row.split(", ")}


def faults_of(path: Path, everywhere: frozenset[str]) -> Iterator[str]:
    code = code_of(path)
    parameters = " ".join(re.findall(r"#\s*define\s+\w+\(([^)]*)\)", code))
    words = set(re.findall(r"(?<![.\w])(?<!->)[A-Za-z_]\w*", code))
    words -= set(re.findall(r"\w+", parameters))
    # A variable may share its name with another file's function, so only calls count.
    calls = set(re.findall(r"(\w+)\(", code))
    used = {word for word in words & everywhere if word in calls or word[0].isupper()}
    used |= {word for word in words if word.isupper() and not BUILT_IN.fullmatch(word)}
    known = frozenset().union(*map(defined_in, reached_from(path)))
    expected = expected_by(path)
    if missing := used - known - expected:
        yield f"neither includes nor expects {', '.join(sorted(missing))}"
    if stale := expected - words:
        yield f"expects {', '.join(sorted(stale))} and does not use it"
    depth = 0
    for line in path.read_text().splitlines():
        depth += line.startswith("#if") - line.startswith("#endif")
        if depth and line.startswith('#include "'):
            yield f"has {line} inside an #if"


def shared_structs(paths: list[Path]) -> dict[str, Path]:
    """The structs in device memory or in a kernel's arguments, and the structs nested in them."""
    pattern = r"typedef struct[^{]*\{(.*?)\}\s*(\w+);"
    found = {
        name: (body, path)
        for path in paths
        for body, name in re.findall(pattern, code_of(path), re.S)
    }
    code = "\n".join(map(code_of, paths))
    uses = re.findall(r"\b(?:global|constant) (?:const )?(\w+)|\bkernel [^{]*?\w+\(([^{]*)\{", code)
    names = set(re.findall(r"\w+", " ".join(map(" ".join, uses)))) & found.keys()
    for _ in found:
        names |= set(re.findall(r"\w+", " ".join(found[own][0] for own in names))) & found.keys()
    return {name: found[name][1] for name in names}


def main() -> None:
    paths = sorted(KERNELS.rglob("*.cl"))
    everywhere = frozenset().union(*map(defined_in, paths))
    faults = [(path, fault) for path in paths for fault in faults_of(path, everywhere)]
    rust = "".join(path.read_text() for path in (ROOT / "src").rglob("*.rs"))
    tested = set(re.findall(r'layout!\([^"]*? as "(\w+)"', rust))
    for name, path in sorted(shared_structs(paths).items()):
        if name not in tested:
            faults.append((path, f"shares the struct {name}, which no `layout!` test has"))
    folders = [KERNELS / name for name in sys.argv[1:]] or [KERNELS]
    shown = [own for own in faults if any(map(own[0].is_relative_to, folders))]
    for path, fault in shown:
        print(f"{path.relative_to(ROOT)}: {fault}")
    sys.exit(bool(shown))


if __name__ == "__main__":
    main()
