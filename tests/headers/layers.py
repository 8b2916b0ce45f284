#!/usr/bin/env python3
"""Checks that includes run one way: layers.py [DIRECTORY_OF_THE_HEADERS].

A header under detail/FOLDER may reach, directly or through any other header, only FOLDER and the
folders before it in the table of docs/architecture.md. No header includes a private header of the
standard library.
"""

import posixpath
import re
import sys
from pathlib import Path

ARCHITECTURE = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
FOLDERS = re.findall(r"^\|[^|]*\| `(\w+)/` \|", ARCHITECTURE, re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)
PRIVATE = ("bits/", "ext/", "__")

Includes = dict[str, list[str]]


def folder_of(header: str) -> str | None:
    """None for a public header."""
    parts = header.split("/")
    return parts[1] if parts[0] == "detail" else None


def read_includes(directory: Path, problems: list[str]) -> Includes:
    texts = {
        path.relative_to(directory).as_posix(): path.read_text(encoding="utf-8")
        for path in sorted(directory.rglob("*.hpp"))
    }
    includes: Includes = {header: [] for header in texts}
    for header, text in texts.items():
        for quote, name in INCLUDE.findall(text):
            if name.startswith(PRIVATE):
                problems.append(f"{header} includes the private header <{name}>")
                continue
            if name.startswith("mapside/"):
                target = name.removeprefix("mapside/")
            elif quote == '"':
                target = posixpath.normpath(posixpath.join(posixpath.dirname(header), name))
            else:
                continue
            if target in texts:
                includes[header].append(target)
            else:
                problems.append(f"{header} includes {name}, which is not in the library")
    return includes


def backward_paths(header: str, includes: Includes) -> list[list[str]]:
    """The ways to later folders. Each stops at an internal header, which has its own check."""
    allowed = FOLDERS[: FOLDERS.index(header.split("/")[1]) + 1]
    paths, seen, found = [[header]], {header}, []
    for path in paths:
        for target in includes[path[-1]]:
            if target in seen:
                continue
            seen.add(target)
            if folder_of(target) is None:
                paths.append([*path, target])
            elif folder_of(target) not in allowed:
                found.append([*path, target])
    return found


def find_problems(directory: Path) -> list[str]:
    problems: list[str] = []
    includes = read_includes(directory, problems)
    if not includes:
        problems.append(f"there are no headers in {directory}")
    for header in includes:
        if folder_of(header) in FOLDERS:
            problems += [
                "reaches a later folder: " + " -> ".join(path)
                for path in backward_paths(header, includes)
            ]
        elif folder_of(header) is not None:
            problems.append(f"{header} is in none of the folders {', '.join(FOLDERS)}")
    return problems


def main() -> None:
    directory = Path(sys.argv[1] if len(sys.argv) > 1 else "include/mapside")
    sys.exit("\n".join(find_problems(directory)) or 0)


if __name__ == "__main__":
    main()
