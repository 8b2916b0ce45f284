#!/usr/bin/env python3
"""Lists the calls that argument-dependent lookup could send to a user's function.

    open_calls.py DIRECTORY_OF_THE_HEADERS [COMPILER_FLAG...]

Clang leaves the name in such a call unresolved until the template is instantiated, so finding all
of them needs no instantiation, and covers types that no test has thought of.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

# Where finding the user's function is the purpose.
CUSTOMISATION_POINTS = {"get", "swap"}

# A name that ordinary lookup finds as a member or a variable is not looked up any further.
CALLEE = """unresolvedLookupExpr(
    unless(hasAnyDeclaration(anyOf(hasDeclContext(recordDecl()), varDecl())))
    {condition}).bind("name")"""
LOCATION = re.compile(r'^(.+):(\d+):(\d+): note: "name" binds here', re.MULTILINE)
# Neither a::f(x) nor (f)(x) nor an operator.
PLAIN_NAME = re.compile(rb"(?!operator\b)(\w+)\s*[<(]")


class Call(NamedTuple):
    file: Path
    line: int
    column: int
    name: str


def open_calls(directory: Path, flags: list[str], condition: str = "") -> list[Call]:
    """`condition` is a further matcher on the name, after a comma."""
    directory = directory.resolve()
    callee = " ".join(CALLEE.format(condition=condition).split())
    commands = [
        "set traversal IgnoreUnlessSpelledInSource",
        "set bind-root false",
        f"match callExpr(unless(isExpansionInSystemHeader()), callee({callee}))",
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as source:
        source.writelines(f'#include "{path}"\n' for path in sorted(directory.rglob("*.hpp")))
        source.flush()
        query = subprocess.run(
            ["clang-query-19", *(f"-c={command}" for command in commands), source.name]
            + ["--", "-std=c++20", "-w", *flags],
            capture_output=True,
            text=True,
            check=False,
        )
    # clang-query succeeds even when the source does not compile.
    if query.returncode != 0 or "error: " in query.stderr:
        sys.exit(query.stderr or query.stdout)

    calls = set()
    for name, line, column in LOCATION.findall(query.stdout):
        file = Path(name).resolve()
        text = file.read_bytes().splitlines()[int(line) - 1]
        plain = PLAIN_NAME.match(text, int(column) - 1)
        if plain and file.is_relative_to(directory):
            calls.add(Call(file, int(line), int(column), plain[1].decode()))
    return sorted(call for call in calls if call.name not in CUSTOMISATION_POINTS)


def main() -> None:
    problems = [
        f"{call.file}:{call.line}:{call.column}: qualify the call of {call.name}"
        for call in open_calls(Path(sys.argv[1]), sys.argv[2:])
    ]
    sys.exit("\n".join(problems) or 0)


if __name__ == "__main__":
    main()
