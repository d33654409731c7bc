#!/usr/bin/env python3
"""Prints the licences of all that a release binary holds. Usage: licences.py TARGET"""

import json
import re
import subprocess
import sys
from pathlib import Path

LICENCE_NAME = re.compile(r"licen[cs]e|copying|copyright|notice", re.IGNORECASE)
C_LIBRARY = [Path("/usr/share/doc/libc6/copyright"), Path("/usr/share/common-licenses/LGPL-2.1")]


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    target = sys.argv[1]
    tree = output_of("cargo", "tree", "--locked", "--target", target, "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = json.loads(output_of("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", target))
    holders: dict[str, list[str]] = {}

    def add(holder: str, files: list[Path]) -> None:
        for file in files:
            holders.setdefault(file.read_text(errors="replace").strip(), []).append(holder)

    print("The binary holds Rust's standard library (MIT OR Apache-2.0), the GNU C Library (LGPL-2.1-or-later), and:")
    for package in metadata["packages"]:
        if package["source"] and (package["name"], f"v{package['version']}") in linked:
            print(f"  {package['name']} {package['version']} ({package['license']})")
            # A crate that holds a C library has its licence in a subfolder.
            files = Path(package["manifest_path"]).parent.rglob("*")
            add(package["name"], sorted(file for file in files if file.is_file() and LICENCE_NAME.match(file.name)))
    add("the GNU C Library", [file for file in C_LIBRARY if file.exists()])
    for text, names in holders.items():
        print(f"\n===== {', '.join(dict.fromkeys(names))} =====\n\n{text}")


if __name__ == "__main__":
    main()
