"""An evaluation on a set of parts as one HTML page, with a drawing of each part."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from copilot_core.files.outputs import whole_folder
from copilot_core.task.own_parts.meshes import between
from copilot_data.report.markup import templates
from sim_training.part_family.designs import Design
from sim_training.part_family.tasks import to_task
from sim_training.report.folder import FIGURES, PAGE
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.parts import parts_of

_TEMPLATES = templates(Path(__file__).with_name("templates"))


def write_page(folder: Path, report: dict[str, Any]) -> None:
    """Write the page and the figures."""
    outlines = {
        name: _outline(name, Design(**part["design"])) for name, part in report["parts"].items()
    }
    page = _TEMPLATES.get_template("parts.html").render(report=report, outlines=outlines)
    with whole_folder(folder) as scratch:
        (scratch / PAGE).write_text(page, encoding="utf-8")
        (scratch / FIGURES).write_text(json.dumps(report, indent=1, allow_nan=False))


def _outline(name: str, design: Design) -> str:
    """Return the section of what goes in, as an SVG path within the square from -1 to 1."""
    parts = parts_of(to_task(name, design))
    assert isinstance(parts, OwnParts)
    polygons = between(parts.pair.held, 0, parts.task.parts.depth / 2).project().to_polygons()
    scale = 1 / abs(np.vstack(polygons)).max()
    return " ".join(
        "M" + " ".join(f"{x:.3f},{y:.3f}" for x, y in scale * polygon) + "Z" for polygon in polygons
    )
