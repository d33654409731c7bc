#!/usr/bin/env python3
"""Makes docs/screenshot.png and docs/recording.gif by driving the real binary in tmux.

Usage: pictures.py BINARY. It follows docs/tuning.md, and needs nvcc, tmux, DejaVu Sans Mono,
and `pip install pillow pyte`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

DOCS = Path(__file__).parent.parent / "docs"
COLUMNS, ROWS = 160, 36
CELL_WIDTH, CELL_HEIGHT = 9, 17
FONTS = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ("", "-Bold")]

# Before each frame of the recording, the version of the walk's kernel that is saved, if any, and the keys.
# Last come its seconds on screen.
SCRIPT = [
    (0, "", 5.0),
    (1, "", 5.0),
    (2, "", 4.0),
    (3, "", 4.0),
    (None, "v", 4.0),
    (None, "Escape T", 3.0),
    (None, "T s", 2.5),
    (None, "Escape P", 3.0),
    (None, "Escape p", 2.5),
]
SECONDS_TO_COMPILE = 8
SCREENSHOT_FRAME = 1


def render(capture: str, columns: int, rows: int) -> Image.Image:
    screen = pyte.Screen(columns, rows)
    pyte.Stream(screen).feed(capture.removesuffix("\n").replace("\n", "\r\n"))
    image = Image.new("RGB", (columns * CELL_WIDTH, rows * CELL_HEIGHT))
    draw = ImageDraw.Draw(image)
    cells = [(x * CELL_WIDTH, y * CELL_HEIGHT, screen.buffer[y][x]) for y in range(rows) for x in range(columns)]
    for x, y, cell in cells:
        draw.rectangle((x, y, x + CELL_WIDTH, y + CELL_HEIGHT), "black" if cell.bg == "default" else f"#{cell.bg}")
    for x, y, cell in cells:
        ink = "white" if cell.fg == "default" else f"#{cell.fg}"
        draw.text((x, y), cell.data, ink, FONTS[cell.bold])
        if cell.underscore:
            draw.line((x, y + CELL_HEIGHT - 2, x + CELL_WIDTH, y + CELL_HEIGHT - 2), ink)
    return image


def code_in_walk(language: str) -> list[str]:
    pieces = (DOCS / "tuning.md").read_text().split(f"```{language}\n")
    return [piece.split("```")[0] for piece in pieces[1:]]


def versions_of_kernel() -> list[str]:
    naive = (DOCS / "sgemm.cu").read_text()
    head = naive.split("    const int row")[0]
    coalesced, tiled = (f"{head}{body}}}\n" for body in code_in_walk("cuda"))
    return [naive, coalesced, tiled, tiled.replace("ROWS 1", "ROWS 8")]


def record(binary: Path, folder: str) -> list[Image.Image]:
    def tmux(*args: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket", *args]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    versions = versions_of_kernel()
    source = Path(folder, "sgemm.cu")
    source.write_text(versions[0])
    Path(folder, "cubinscope.toml").write_text(code_in_walk("toml")[0])
    explorer = ["env", "LC_ALL=C.UTF-8", f"XDG_CONFIG_HOME={folder}", str(binary), str(source), "--colours", "true"]
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), *explorer)
    frames = []
    try:
        for version, keys, _ in SCRIPT:
            if version is not None:
                source.write_text(versions[version])
                time.sleep(SECONDS_TO_COMPILE)
            for key in keys.split():
                tmux("send-keys", key)
                time.sleep(0.1)
            time.sleep(0.7)
            frames.append(render(tmux("capture-pane", "-p", "-e", "-N"), COLUMNS, ROWS))
    finally:
        tmux("kill-server")
    return frames


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        frames = record(Path(sys.argv[1]).resolve(), folder)
    frames[SCREENSHOT_FRAME].save(DOCS / "screenshot.png", optimize=True)
    durations = [round(1000 * seconds) for *_, seconds in SCRIPT]
    frames[0].save(DOCS / "recording.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
