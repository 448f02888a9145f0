"""Run the built-in studies, and write gallery.md with their figures. Run it with `make gallery`.

Names of studies on the command line limit it to those, and the others keep their images.
"""

import io
import shutil
import sys
import textwrap
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image

import regretlab
from regretlab.sweep import studies

PAGE = Path(__file__).with_name("gallery.md")
IMAGES = Path(__file__).with_name("gallery")
# These studies are drawn with fewer runs than their own, which saves minutes.
RUNS = {"both-worlds": 32, "minimax": 64, "randomise": 128, "switching": 32}
DOTS_PER_INCH = 120
COLOURS = 128  # A palette makes the files several times smaller.
OPENING = """\
# Gallery

`regretlab run NAME` prints a study's tables, and saves these figures in `results/NAME`.
`regretlab show NAME` prints its sweep file, to copy and edit. `make gallery` redraws this page, and
`make gallery ONLY=testbed` one study.
"""


def draw(study: str) -> None:
    _, figures = regretlab.conclude(study, regretlab.run(study, runs=RUNS.get(study)))
    shutil.rmtree(IMAGES / study, ignore_errors=True)
    (IMAGES / study).mkdir(parents=True)
    for name, figure in figures.items():
        _save(figure, IMAGES / study / f"{name}.png")


def page() -> str:
    parts = [OPENING.strip()]
    for study in studies.names():
        fewer = f" Drawn with `--runs {RUNS[study]}`." if study in RUNS else ""
        parts += [f"## {study}", textwrap.fill(studies.purpose(study) + fewer, 100)]
        files = sorted(IMAGES.glob(f"{study}/*.png"), key=lambda file: (file.stem != study, file))
        parts += [f"![{file.stem}](gallery/{study}/{file.name})" for file in files]
    return "\n\n".join(parts) + "\n"


def _save(figure: Figure, path: Path) -> None:
    figure.savefig(image := io.BytesIO(), format="png", dpi=DOTS_PER_INCH)
    pixels = Image.open(image).convert("RGB")
    indexed = pixels.quantize(COLOURS, Image.Quantize.FASTOCTREE)
    # Averaging would leave the background slightly grey.
    indexed.putpalette([255 if level > 250 else level for level in indexed.getpalette()])
    indexed.save(path, optimize=True)


if __name__ == "__main__":
    for study in sys.argv[1:] or studies.names():
        draw(study)
    PAGE.write_text(page(), encoding="utf-8")
