"""The report's folder: where it goes, and writing it whole or not at all."""

import json
import re
from itertools import count
from pathlib import Path
from typing import Any

from copilot_core.errors import UserError
from copilot_core.files.outputs import require_unused, whole_folder
from sim_training.evaluation.footage import Pair
from sim_training.report.clip import NoClipError, draw_clip
from sim_training.report.page import page

PAGE, CLIP, FIGURES = "index.html", "clip.webp", "report.json"


def fresh_folder(task: str) -> Path:
    """Return the first of `runs/report-TASK-1`, `-2` and so on that does not exist."""
    stem = re.sub(r"[^\w-]", "_", task)
    return next(path for n in count(1) if not (path := Path(f"runs/report-{stem}-{n}")).exists())


def require_fit(folder: Path, bundle: Path) -> None:
    """Refuse a folder that is in use, cannot be made, or lies in the copilot's bundle."""
    if folder.resolve().is_relative_to(bundle.resolve()):
        raise UserError(f"{folder} is inside the copilot's own folder: choose another --report.")
    require_unused(folder, "--report")


def write_report(folder: Path, report: dict[str, Any], pair: Pair, force_limit: float) -> str:
    """Write the page, the clip and the figures. Return why there is no clip, if there is none."""
    clip, caption = None, pair.caption
    try:
        clip = draw_clip(pair, force_limit)
    except NoClipError as error:
        caption = str(error)
    with whole_folder(folder) as scratch:
        (scratch / PAGE).write_text(page(report, clip, caption), encoding="utf-8")
        figures = report | {"clip_caption": caption if clip else None}
        (scratch / FIGURES).write_text(json.dumps(figures, indent=1, allow_nan=False))
        if clip:
            (scratch / CLIP).write_bytes(clip)
    return "" if clip else caption
