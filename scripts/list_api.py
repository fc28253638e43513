#!/usr/bin/env python3
"""Print what users may rely on: the command's flags, a case's keys, and Python's and Rust's API.

Needs `cargo build` and `cargo doc --no-deps`. `.ci/run` holds the output against docs/api.txt.
"""

import ast
import html
import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

TARGET = Path(os.environ.get("CARGO_TARGET_DIR", Path(__file__).parent.parent / "target"))
DOCS = TARGET / "doc/schlieren"
# The other traits that the compiler implements by itself are rarely relied on.
AUTOMATIC = ("Send", "Sync")
# Types that hold these are planted for `check_automatic`, and must be found to have these traits.
PLANTED = {"u8": "Send, Sync", "std::cell::Cell<u8>": "Send", "*const u8": ""}


def plain(markup: str) -> str:
    markup = re.sub(r"<summary.*?</summary>", "", markup, flags=re.S)
    text = html.unescape(re.sub(r"<[^>]*>", "", markup.replace("<div", " <div")))
    text = re.sub(r"\s+", " ", text.replace("ⓘ", "")).strip()
    return re.sub(r",? ([)\]])", r"\1", text.replace("( ", "(")).rstrip(",")


def members(page: str) -> Iterator[str]:
    """The inherent methods, and each trait that is implemented."""
    page = page.split('id="blanket-implementations"')[0].split('id="deref-methods')[0]
    own, _, automatic = page.partition('id="synthetic-implementations"')
    is_inherent = True
    for level, header in re.findall(r'<h([34]) class="code-header">(.*?)</h\1>', own, re.S):
        line = plain(header)
        if level == "3":
            is_inherent = " for " not in line
        if "StructuralPartialEq" in line:
            continue
        if is_inherent == (level == "4") or (is_inherent and "<" in line):
            yield line
    # A type that lacks one has a header too, with a `!` before the trait.
    headers = plain(automatic)
    yield ", ".join(name for name in AUTOMATIC if f" {name} for " in headers)


def check_automatic() -> None:
    """Fail unless the pages of the present rustdoc show which types lack an automatic trait."""
    source = "".join(f"pub struct T{n}({field});" for n, field in enumerate(PLANTED))
    with tempfile.TemporaryDirectory() as folder:
        rustdoc = ["rustdoc", "-", "--crate-name", "planted", "-o", folder]
        subprocess.run(rustdoc, input=source, text=True, check=True)
        for n, (field, expected) in enumerate(PLANTED.items()):
            *_, found = members(Path(folder, f"planted/struct.T{n}.html").read_text())
            if found != expected:
                raise SystemExit(f"a type that holds `{field}` is listed as `{found}`")


def library() -> Iterator[str]:
    """Sorted by name, so that moving an item to another file changes nothing."""
    links = re.findall(r'<li><a href="([^"#]+\.html)"', (DOCS / "all.html").read_text())
    paths = {
        "::".join(["schlieren", *own.split("/")[:-1], own.split(".")[-2]]): own for own in links
    }
    for path, link in sorted(paths.items()):
        page = (DOCS / link).read_text()
        declaration = re.search(r'<pre class="rust item-decl">(.*?)</pre>', page, re.S)
        yield f"\n{path}"
        *own, automatic = members(page)
        lines = [plain(declaration[1]) if declaration else "", *sorted(set(own)), automatic]
        yield from (f"    {line}" for line in lines if line)


def printed(*arguments: str) -> str:
    return subprocess.check_output([TARGET / "debug/schlieren", *arguments], text=True)


def command() -> Iterator[str]:
    for name in re.findall(r"^  ([a-z]+)  ", printed("--help"), re.M):
        if name != "help":
            pattern = r"^ +(--(?!help)\S+(?: <\S+>)?|[<\[][A-Z]+[>\]]\S*)"
            yield " ".join(["schlieren", name, *re.findall(pattern, printed(name, "-h"), re.M)])


def keys() -> Iterator[str]:
    schema = json.loads(printed("schema"))
    for name, table in sorted({"case": schema, **schema["definitions"]}.items()):
        if "properties" in table:
            marked = (key + "!" * (key in table["required"]) for key in table["properties"])
            yield f"[{name}] {' '.join(sorted(marked))}"


def python() -> Iterator[str]:
    """The exported names, with the members of classes and the parameters of functions."""
    folder = Path(__file__).parent.parent / "python/schlieren"
    imports = ast.walk(ast.parse((folder / "__init__.py").read_text()))
    for module in (own for own in imports if isinstance(own, ast.ImportFrom) and own.level):
        if module.module not in (None, "keys"):
            names = [alias.name for alias in module.names]
            for node in ast.parse((folder / f"{module.module}.py").read_text()).body:
                if getattr(node, "name", None) in names:
                    yield from declarations(node, "schlieren.")


def declarations(node: ast.stmt, prefix: str) -> Iterator[str]:
    if isinstance(node, ast.ClassDef):
        yield f"{prefix}{node.name}({', '.join(map(ast.unparse, node.bases))})".removesuffix("()")
        yield from sorted({own for member in node.body for own in declarations(member, "    ")})
    elif isinstance(node, ast.FunctionDef) and not re.match("_(?!_)", node.name):
        for parameter in ast.walk(node.args):
            if isinstance(parameter, ast.arg):
                parameter.annotation = None
        is_property = "property" in map(ast.unparse, node.decorator_list)
        # Users make only simulations, and get all else from them.
        if node.name != "__init__" or "case" in (own.arg for own in node.args.args):
            yield prefix + node.name + ("" if is_property else f"({ast.unparse(node.args)})")
        own = (
            n for n in ast.walk(node) if isinstance(n, ast.Attribute) and node.name == "__init__"
        )
        stored = (n.attr for n in own if isinstance(n.ctx, ast.Store))
        yield from (prefix + name for name in stored if name[0] != "_")
    elif isinstance(node, ast.AnnAssign | ast.Assign):
        yield prefix + re.split("[:=]", ast.unparse(node))[0].strip()


if __name__ == "__main__":
    check_automatic()
    heading = "Written by scripts/list_api.py. `!` marks a key that is required."
    print(heading, "", *command(), "", *keys(), "", *python(), *library(), sep="\n")
