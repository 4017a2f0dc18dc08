"""Find where a wrist camera or a fixed one is, from a bag that shows it the calibration card."""

import math
from argparse import ArgumentParser, Namespace
from pathlib import Path

from copilot_cli.options import add_bags, add_json, chosen_bags, positive
from copilot_cli.printing import print_json, print_table, say
from copilot_core.cameras import parse_cameras
from copilot_core.errors import UserError

EXAMPLE = "hand-eye calibration/ --camera wrist --out parts.yaml"
_GOOD, _USELESS = 2.0, 10.0  # mm. Copilots train on the first, and give no gain at the second.


def configure(parser: ArgumentParser) -> None:
    """Add the flags."""
    add_bags(parser)
    parser.add_argument("--camera", required=True, help="its name in the session's --cameras")
    parser.add_argument("--out", type=Path, required=True, help="a parts file, to make or add to")
    parser.add_argument("--replace", action="store_true", help="the file's calibration of it")
    parser.add_argument("--mount", choices=("wrist", "fixed"), help="(default: whichever fits)")
    text = "a marker's side on the card, as it came out of the printer (default: 30)"
    parser.add_argument("--marker-mm", type=positive, default=30.0, help=text)
    parser.add_argument("--image", help="the colour topic, in a bag that is not ours")
    parser.add_argument("--info", help="the CameraInfo topic, likewise")
    add_json(parser)


def execute(arguments: Namespace) -> None:
    """Calibrate, save and report."""
    from copilot_core.perception.hand_eye import calibrate
    from copilot_core.perception.markers import card_board
    from copilot_core.perception.parts_file import as_place, parts_to_update, update_parts
    from copilot_data.episodes.card_views import card_views
    from copilot_data.mapping.topic_map import load_map

    name, out = arguments.camera, arguments.out
    if not name.isidentifier() or [c.name for c in parse_cameras(f"{name}=/image")] != [name]:
        raise UserError(f"{name} is no camera's name: give it as in --cameras, such as wrist.")
    if name in parts_to_update(out).cameras and not arguments.replace:
        raise UserError(f"{out} has the camera {name} already: give --replace, or another --out.")
    views, lens, frame = card_views(
        chosen_bags(arguments),
        load_map(arguments.map),
        arguments.image or f"camera/{name}/color/compressed",
        arguments.info or f"camera/{name}/camera_info",
        card_board(arguments.marker_mm / 1000),
    )
    found = calibrate(views, lens, arguments.mount)
    residual, uncertainty = round(1000 * found.residual, 2), round(1000 * found.uncertainty, 2)
    checks = "that neither card nor camera slipped, the card's printed size, and the CameraInfo"
    if not residual <= _USELESS:
        raise UserError(
            f"the views disagree by {residual:.0f} mm, so nothing is saved: check {checks}."
        )
    if residual > _GOOD:
        say(f"warning: the views disagree by over {_GOOD:g} mm: check {checks}")
    elif uncertainty > _GOOD:
        say("warning: the views pin the camera down poorly: record more, with larger turns")

    entry = {"mount": found.mount, **as_place(found.camera), "frame": frame}
    degrees = round(math.degrees(found.angular_residual), 2)
    entry |= {"residual_mm": residual, "residual_degrees": degrees}
    update_parts(out, {f"cameras.{name}": entry})
    if arguments.json:
        more = {"residual_pixels": round(found.pixels, 2), "uncertainty_mm": uncertainty}
        print_json(entry | more | {"views": len(views), "out": str(out)})
        return
    where = (
        "on the wrist, from the fingertips" if found.mount == "wrist" else "fixed, from the base"
    )
    position = ", ".join(f"{1000 * value:.1f}" for value in found.camera.position[0])
    print_table(
        [
            [name, f"{where}: {position} mm, to within {uncertainty} mm"],
            ["residual", f"{residual} mm, {degrees} degrees, {found.pixels:.2f} pixels"],
            ["views", len(views)],
        ]
    )
    print(f"It is in {out}.")
