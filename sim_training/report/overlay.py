"""What is written on a clip's frames: labels, time, force and outcome."""

from functools import cache

from PIL import Image, ImageDraw, ImageFont

from copilot_core.command import POLICY_RATE
from sim_training.evaluation.footage import TrialMotion
from sim_training.report.wording import CAUSES
from sim_training.world.judge import Outcome

PANE = (400, 300)  # pixels of one trial's picture
_BAR, _NOTE, _GAP, _PAD = 32, 22, 4, 10
_INK, _WHITE, _GREY = "#1c2330", "#ffffff", "#aab2c0"
_WITHOUT, _WITH, _GOOD, _BAD = "#b45f1b", "#1f62c4", "#1b7f45", "#c62f2f"
_GAUGE = (130, 330)  # pixels from the left
_LIMIT_AT = 0.8  # of the gauge


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def titled(
    close: Image.Image,
    arm: Image.Image | None,
    take: TrialMotion,
    step: int,
    assisted: bool,
    force_limit: float,
) -> Image.Image:
    """Return one trial's pane at one step."""
    width, height = PANE
    pane = Image.new("RGB", (width, height + 2 * _BAR), _INK)
    pane.paste(close, (0, _BAR))
    draw = ImageDraw.Draw(pane)
    if arm:
        left, top = width - arm.width - 6, _BAR + 6
        pane.paste(arm, (left, top))
        draw.rectangle((left, top, left + arm.width, top + arm.height), outline=_INK)

    draw.rectangle((0, 0, width, _BAR - 1), _WITH if assisted else _WITHOUT)
    title = "With the copilot" if assisted else "Without the copilot"
    draw.text((_PAD, _BAR / 2), title, _WHITE, _font(18), "lm")
    draw.text(
        (width - _PAD, _BAR / 2), f"{(step + 1) / POLICY_RATE:.1f} s", _WHITE, _font(18), "rm"
    )

    middle, force = height + 1.5 * _BAR, take.force[step]
    start, end = _GAUGE
    limit = start + _LIMIT_AT * (end - start)
    draw.text((_PAD, middle), "Force on the tool", _GREY, _font(14), "lm")
    draw.rectangle((start, middle - 5, end, middle + 5), "#39435a")
    reach = min(start + (limit - start) * force / force_limit, end)
    draw.rectangle((start, middle - 5, reach, middle + 5), "#ff6b5e" if reach > limit else _WHITE)
    draw.line((limit, middle - 9, limit, middle + 9), "#ff6b5e", 2)
    draw.text((width - _PAD, middle), f"{force:.0f} N", _WHITE, _font(16), "rm")

    if step == len(take.states) - 1:
        done = take.outcome == Outcome.SUCCESS
        cause = Outcome(int(take.outcome)).name.lower()
        verdict = "Done" if done else f"Failed: {CAUSES.get(cause, cause)}"
        verdict += f", peak {take.peak_force:.0f} N"
        draw.rectangle((0, height, width, height + _BAR - 1), _GOOD if done else _BAD)
        draw.text((width / 2, height + _BAR / 2), verdict, _WHITE, _font(18), "mm")
    return pane


def side_by_side(left: Image.Image, right: Image.Image, note: str) -> Image.Image:
    """Return one frame of the clip."""
    frame = Image.new("RGB", (2 * left.width + _GAP, left.height + _NOTE), _INK)
    frame.paste(left, (0, 0))
    frame.paste(right, (left.width + _GAP, 0))
    centre = (frame.width / 2, left.height + _NOTE / 2 - 2)
    ImageDraw.Draw(frame).text(centre, note, _GREY, _font(13), "mm")
    return frame
