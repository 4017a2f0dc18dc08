"""Checks of a lab's own parts that need only their shapes: the fit, and room for the gripper."""

import math
from collections.abc import Iterator

from manifold3d import Manifold

from copilot_core.task.grasp import FINGER, PAD
from copilot_core.task.own_parts.mating import TOUCHING
from copilot_core.task.own_parts.meshes import between, bounds
from sim_training.checking import Finding, mm
from sim_training.world.own_parts.model import OwnParts
from sim_training.world.scene import STROKE
from surrogate.simulated.habits import load_operators

_WIDTHS = (0.002, 2 * STROKE - 0.016)  # m. Wider, and open fingers have no room to miss by.
_PALM = ((0.036, 0.112, 0.04), 0.046)  # its size, and the m from the fingertips to its face
_OFF_CENTRE = 0.002  # m
_CARRIED = 0.015  # m above the mouth, that simulated operators are sure to clear
_HEAVIEST = 1.0  # kg


def gripper(parts: OwnParts) -> dict[str, Manifold]:
    """Return the closed fingers and the palm, in the held part's frame."""
    grasp, (size, reach) = parts.task.grasp, _PALM
    finger = Manifold.cube((2 * PAD, FINGER, PAD + reach))
    finger = finger.translate((-PAD, grasp.width / 2, grasp.height - PAD))
    palm = Manifold.cube(size, center=True).translate((0, 0, grasp.height + reach + size[2] / 2))
    return {"fingers": finger + finger.mirror((0, 1, 0)), "palm": palm}


def check_fit(parts: OwnParts) -> Iterator[Finding]:
    """Say whether the parts go together, as they are and as they are simulated."""
    pair, spec = parts.pair, parts.task.parts
    if pair.misfit:
        yield Finding("fit", "fault", pair.misfit)
        return
    headings = {0: "any heading", 1: "one heading"}.get(spec.symmetry, f"{spec.symmetry} headings")
    text = f"it goes {mm(spec.depth)} in, at {headings}, with {mm(pair.gap)} to spare on a side"
    yield Finding("fit", "ok", text)
    counts = len(pair.held_pieces) + bool(pair.shaft), len(pair.fixed_pieces)
    yield Finding("collisions", "ok", "{} and {} convex pieces leave the hole open".format(*counts))
    if (rise := bounds(pair.fixed)[1, 2]) > _CARRIED:
        text = (
            f"the fixture rises {mm(rise)} above its mouth, and simulated operators may carry the "
            "part into that: cut the mesh down to the region of the hole."
        )
        yield Finding("fit", "warning", text)


def check_grasp(parts: OwnParts) -> Iterator[Finding]:
    """Say whether the gripper can hold the part, and take it all the way in."""
    task, pair, hand = parts.task, parts.pair, gripper(parts)
    height, width, depth = task.grasp.height, task.grasp.width, task.parts.depth
    fixed, mass = pair.fixed.translate((0, 0, depth)), task.parts.density * pair.held.volume()
    gripped = between(pair.held, height - PAD, height + PAD)
    hit = [name for name, solid in hand.items() if (solid ^ fixed).volume() > TOUCHING]
    if pushed := load_operators(task).skill == "press":  # The fingers let go before they hit.
        hit = []
    fault = ""
    if gripped.is_empty():
        fault = f"the fingers would close {mm(height)} up the part, on nothing: lower grasp.height."
    elif width > _WIDTHS[1]:
        fault = (
            f"the part is {mm(width)} across, too wide for the gripper, which takes "
            f"{mm(_WIDTHS[1])}: grip its narrow side, or a narrower place with grasp.height."
        )
    elif width < _WIDTHS[0]:
        fault = f"the part is {mm(width)} across, too thin to tell from an empty grip: add a tab."
    elif hit:
        fault = (
            f"the {hit[0]} would hit the fixture before the part is seated: raise grasp.height, or "
            f"make the part longer. It stands {mm(task.parts.length - depth)} out, and the pads "
            f"reach {mm(PAD)} below the grasp."
        )
    elif (hand["palm"] ^ pair.held).volume() > TOUCHING:
        least = mm(task.parts.length - _PALM[1])
        fault = f"the part's top would hit the palm: raise grasp.height above {least}."
    elif abs(aside := bounds(gripped)[:, 1].mean()) > _OFF_CENTRE:
        fault = (
            f"the place to grip lies {mm(abs(aside))} to one side of the axis: give another "
            "grasp.height, or another `grip`."
        )
    if fault:
        yield Finding("grasp", "fault", fault)
        return
    text = (
        f"{mm(height)} up the part, where it is {mm(width)} across; it weighs {1000 * mass:.3g} g"
    )
    yield Finding("grasp", "ok", text + ", and is let go and pushed home" * pushed)
    if mass > _HEAVIEST:
        text = (
            f"the part weighs {mass:.1f} kg, which a copilot takes for contact: check its density."
        )
        yield Finding("grasp", "warning", text)

    apart = math.dist(task.layout.held, task.layout.fixed)
    needed = max(abs(bounds(pair.fixed)[:, :2]).max() + STROKE + FINGER, 3 * task.assistance.radius)
    if apart < needed:
        text = (
            f"the part waits {mm(apart)} from the hole, where an open gripper would meet the "
            f"fixture: put layout.held at least {mm(needed)} from layout.fixed."
        )
        yield Finding("layout", "fault", text)
