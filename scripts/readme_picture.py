"""Take docs/report.png: the first screen of the simulated example's report, beside two later parts.

It needs Chromium, and the extra "dev".
"""

import io
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import sync_playwright

import analysis

PICTURE = Path(__file__).parents[1] / "docs" / "report.png"
PARTS = ("body", "#descriptives", "#impact h3")  # where each column of the picture begins
WIDTH = 720
HEIGHT = 860
GAP = 12


def screenshots(report: Path) -> list[Image.Image]:
    shots = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
        page.goto(report.as_uri())
        for part in PARTS:
            page.locator(part).first.evaluate("element => element.scrollIntoView()")
            shots.append(Image.open(io.BytesIO(page.screenshot())))
    return shots


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        columns = screenshots(analysis.write_report(analysis.example_study(), folder, jobs=1).path)
    picture = Image.new("RGB", (len(columns) * (WIDTH + GAP) - GAP, HEIGHT), "lightgrey")
    for index, column in enumerate(columns):
        picture.paste(column, (index * (WIDTH + GAP), 0))
    picture.quantize(256, dither=Image.Dither.NONE).save(PICTURE, optimize=True)
