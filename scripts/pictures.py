#!/usr/bin/env python3
"""Makes docs/screenshot.png and docs/recording.gif by driving the real binary in tmux.

Usage: pictures.py BINARY. It needs tmux, DejaVu Sans Mono, and `pip install pillow pyte`.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pyte
from PIL import Image, ImageDraw, ImageFont

DOCS = Path(__file__).parent.parent / "docs"
COLUMNS, ROWS = 180, 40
CELL_WIDTH, CELL_HEIGHT = 9, 17
FONTS = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ("", "-Bold")]

# The keys before each frame of the recording, and its seconds on screen.
SCRIPT = [
    ("", 1.5),
    ("/ g e m m", 1.0),
    ("Enter", 4.0),
    ("v", 3.0),
    ("Escape T", 3.0),
    ("T s", 2.5),
    ("Escape P", 3.0),
    ("Escape : 2 c 0 Enter p", 2.5),
    ("m j j", 2.5),
    ("Escape Escape L", 2.5),
]
SCREENSHOT_FRAME = 2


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


def record(binary: Path, folder: str) -> list[Image.Image]:
    def tmux(*args: str) -> str:
        command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket", *args]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout

    explorer = ["env", "LC_ALL=C.UTF-8", f"XDG_CONFIG_HOME={folder}", str(binary), "--demo", "--colours", "true"]
    tmux("new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), *explorer)
    frames = []
    try:
        for keys, _ in SCRIPT:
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
    durations = [round(1000 * seconds) for _, seconds in SCRIPT]
    frames[0].save(DOCS / "recording.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
