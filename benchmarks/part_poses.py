"""The shipped copilot's gain when part poses come from markers, or are taught.

The held-out operators work on the floating gripper, in the same scenes in both conditions. The
poses go through the live node's own `Locator`, and where it has none, the copilot disengages.

markers: the scene camera is calibrated from pictures of the card, and then looks for both boards.
Pictures are blurred, made noisy and passed through JPEG. Every pose that it finds is also
compared with the truth.

taught: the parts start in one place, as in a fastened fixture and holder. Each batch of trials is
taught afresh, from one unassisted success of the demonstrator.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from tqdm import tqdm

from copilot_cli.options import add_json, add_seed, count, positive
from copilot_cli.printing import print_json, print_table
from copilot_core.arrays import Array, select
from copilot_core.bundle import Copilot
from copilot_core.command import POLICY_RATE
from copilot_core.errors import UserError
from copilot_core.formatting import figure
from copilot_core.geometry import Pose, displacement
from copilot_core.inbox import Sample
from copilot_core.perception.hand_eye import View, calibrate
from copilot_core.perception.markers import (
    Corners,
    Detector,
    Intrinsics,
    card_board,
    locate,
    opencv,
    part_board,
)
from copilot_core.perception.parts_file import PartsFile, as_place
from copilot_core.policy_step import Inputs, Memory, fresh_memory, release
from copilot_core.robot import load_robot
from copilot_core.task_file import load_task
from copilot_data.bags.bag import Bag
from copilot_data.episodes.episode import Episode
from copilot_nodes.part_poses.locator import Locator, camera_frame
from sim_training.evaluation.trials import (
    Trials,
    policy_steps,
    pooled,
    run_to_end,
    run_trials,
    summarise,
)
from sim_training.rig import Rig, Setup
from sim_training.world.hand_eye_poses import CARD, hand_eye_poses
from sim_training.world.judge import Outcome
from sim_training.world.marker_boards import MARKER_SIZE, MarkerBoards, stickers
from sim_training.world.parts import parts_of
from sim_training.world.views import Views
from surrogate.pilots import find_pilots
from surrogate.taught_poses import teach

Look = Callable[[Rig, int, Locator, int], None]
"""Shows a trial's locator what a camera sees at a step."""


def row(pose: Pose, index: int) -> Pose:
    """Return one of a batch as a batch of one."""
    return Pose(pose.position[[index]], pose.orientation[[index]])


def assisted_trials(
    rig: Rig, copilot: Copilot, parts: PartsFile, look: Look | None
) -> tuple[Trials, Array]:
    """Run a rig's trials on located poses. Also count the steps without them, and all steps."""
    setup, step, counts = rig.setup, 1, np.zeros(2, int)

    def stamp() -> int:
        return step * 10**9 // POLICY_RATE

    locators = [
        Locator(parts, setup.task, setup.robot, lambda: step / POLICY_RATE, stamp)
        for _ in range(rig.n)
    ]

    def assist(inputs: Inputs, memory: Memory) -> Memory:
        nonlocal step, counts
        known = np.zeros(rig.n, bool)
        poses = np.tile([0.0, 0, 0, 0, 0, 0, 1], (2, rig.n, 1))  # Nothing of the truth is left.
        for i in np.flatnonzero(rig.running).tolist():
            locator, tool = locators[i], np.hstack(row(inputs.tool, i))[0].tolist()
            if look:
                look(rig, i, locator, step)
            locator.on_gripper(Sample(rig.cell.sensed.gripper[i].tolist()))
            locator.on_gripper_command(Sample(inputs.command.gripper[i].tolist()))
            held = locator.on_tool(Sample(tool, stamp(), 0.0, setup.robot.base_frame))
            if held and (fixed := locator.lying("fixed")):
                known[i], poses[:, i] = True, [np.hstack(fixed)[0], np.hstack(held)[0]]
        fixed, held = (Pose(pose[:, :3], pose[:, 3:]) for pose in poses)
        inputs = inputs._replace(fixed=fixed, held=held)
        standing_back = fresh_memory(inputs)._replace(residual=release(memory.residual))
        counts += [np.sum(rig.running & ~known), np.sum(rig.running)]
        step += 1
        return select(known, copilot.step(inputs, memory), standing_back)

    return run_to_end(rig, SimpleNamespace(step=assist)), counts


class MarkerCamera:
    """The scene camera, calibrated from its own pictures."""

    def __init__(self, setup: Setup, rate: float, rng: np.random.Generator) -> None:
        task, self._every, self._rng = setup.task, max(round(POLICY_RATE / rate), 1), rng
        mouth = {"position": (0, 0, parts_of(task).mouth_height)}
        entries: dict[str, Any] = {
            "fixed": {"markers": {"ids": (0, 1, 2, 3)}, "offset": mouth},
            "held": {"markers": {"ids": (4, 5, 6, 7)}},
        }
        self._boards, self._detector = MarkerBoards(PartsFile(**entries)), Detector()
        sheets = self._boards.sheets | {CARD: stickers(card_board())}
        self.views = views = Views(task, setup.robot, MARKER_SIZE, sheets)
        self._lens = lens = Intrinsics(views.matrix("scene"), np.zeros(0), MARKER_SIZE)
        self._noise = rng.normal(0, 3, (2 * MARKER_SIZE[1], MARKER_SIZE[0], 3)).astype(np.int16)
        tour = hand_eye_poses(views, task, setup.robot, "scene", 15, rng)
        fixes = [(locate(card_board(), self._corners(s.color), lens), tool) for tool, s in tour]
        found = calibrate([View(fix, tool) for fix, tool in fixes if fix], lens)
        off = np.linalg.norm(displacement(found.camera, views.pose("scene")).reshape(2, 3), axis=1)
        self.calibration = {
            "residual_mm": round(1000 * found.residual, 2),
            "error_mm": round(float(1000 * off[0]), 2),
            "error_degrees": round(float(np.degrees(off[1])), 3),
        }
        entries["cameras"] = {"scene": {"mount": found.mount, **as_place(found.camera)}}
        self.parts = PartsFile(**entries)
        self._holders: dict[int, Pose] = {}
        self.errors: list[Array] = []

    def look(self, rig: Rig, i: int, locator: Locator, step: int) -> None:
        """Take a picture if one is due."""
        if (step - 1) % self._every:
            return
        if step == 1:
            self._holders[i] = row(rig.cell.truth.held, i)
        true = {"fixed": row(rig.cell.truth.fixed, i), "held": self._holders[i]}
        for part, pose in true.items():
            self._boards.lay(self.views, part, pose)
        self.views.show(rig.cell.physics.batch.qpos[i], true["fixed"])
        corners = self._corners(self.views.shoot("scene", depth=False).color)
        for part, marker_board in self.parts.boards.items():
            if fix := locate(part_board(marker_board), corners, self._lens):
                locator.on_sighting(part, camera_frame("scene"), fix.pose, 0)
                found = locator.lying(part)
                assert found
                off = displacement(true[part], found).reshape(2, 3)
                self.errors.append(np.linalg.norm(off, axis=1) * [1000, 180 / np.pi])

    def accuracy(self) -> dict[str, Any]:
        """Return how far the poses found were from the truth."""
        errors = np.array(self.errors)
        shares = {"median": 50, "p99": 99, "most": 100}
        return {
            "poses": len(errors),
            "beyond_2mm_or_2deg": int((errors > 2).any(axis=1).sum()),
            **{
                unit: {
                    k: round(float(np.percentile(values, share)), 2) for k, share in shares.items()
                }
                for unit, values in zip(("mm", "degrees"), errors.T, strict=True)
            },
        }

    def _corners(self, color: Array) -> Corners:
        cv2, noise = opencv(), self._noise[self._rng.integers(len(color)) :][: len(color)]
        noisy = cv2.add(cv2.GaussianBlur(color, (3, 3), 0.7), noise, dtype=cv2.CV_8U)
        jpeg = cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
        return self._detector.corners(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), self._lens)


def taught_files(setup: Setup, wanted: int, seed: int) -> list[PartsFile]:
    """Return parts files, each taught from one success of the demonstrator."""
    (pilot,) = find_pilots("demonstrator", setup.task).values()
    rig, steps = Rig(setup, pilot, 3 * wanted + 3, seed), []
    for running in policy_steps(rig):
        steps.append(np.c_[*rig.cell.sensed.tool, rig.command.gripper, running])
    files = []
    for i in np.flatnonzero(rig.cell.judge.outcome == Outcome.SUCCESS)[:wanted]:
        rows = np.array([step[i] for step in steps if step[i, 8]])
        tool, bag = Pose(rows[:, :3], rows[:, 3:7]), Bag(Path(__file__))
        taught = teach([Episode(bag, tool, tool, rows[:, 7:8], None, None, None, ())], setup.task)
        entries = {part: {"taught": as_place(each.pose)} for part, each in taught.parts.items()}
        files.append(PartsFile.model_validate(entries))
    return files


def measure(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the trials' summaries, and for markers, their accuracy."""
    task, seed = load_task(arguments.task), arguments.seed
    setup, copilot = Setup(task, load_robot("gripper")), Copilot(arguments.copilot or task.name)
    pilots, camera = list(find_pilots("held_out", task).values()), None
    if arguments.source == "markers":
        camera = MarkerCamera(setup, arguments.rate, np.random.default_rng(seed))
        files = [camera.parts]
    else:
        layout, pilots = task.layout.model_copy(update={"position_spread": 0.0}), 2 * pilots
        setup = replace(setup, task=task.model_copy(update={"layout": layout}))
        files = taught_files(setup, len(pilots), seed)

    ways: dict[str, list[Trials]] = {"unassisted": [], "usual_poses": [], arguments.source: []}
    counts, n = np.zeros(2, int), -(-arguments.trials // len(pilots))
    for number, pilot in enumerate(tqdm(pilots, "trials", leave=False, disable=None)):
        draw = 100 * seed + number + 1
        usual = partial(run_trials, setup, pilot, n=n, seed=draw)
        ways["unassisted"].append(usual(None))
        ways["usual_poses"].append(usual(copilot))
        rig, parts = Rig(setup, pilot, n, draw), files[number % len(files)]
        trials, steps = assisted_trials(rig, copilot, parts, camera.look if camera else None)
        ways[arguments.source].append(trials)
        counts += steps
    report: dict[str, Any] = {"ways": {way: summarise(pooled(each)) for way, each in ways.items()}}
    report["share_of_steps_without_poses"] = round(counts[0] / counts[1], 4)
    if camera:
        report |= {"hand_eye": camera.calibration, "accuracy": camera.accuracy()}
        camera.views.close()
    return report


def main() -> int:
    """Measure one source."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--source", choices=("markers", "taught"), default="markers")
    parser.add_argument("--task", default="peg", help="a task or a YAML file (default: peg)")
    parser.add_argument("--copilot", help="a copilot's folder (default: the task's own)")
    parser.add_argument(
        "--trials",
        type=count,
        default=200,
        help="per condition: with the copilot, and without (default: 200)",
    )
    parser.add_argument("--rate", type=positive, default=1, help="pictures a second (default: 1)")
    add_seed(parser)
    add_json(parser)
    arguments = parser.parse_args()
    try:
        report = measure(arguments)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if arguments.json:
        print_json(report)
        return 0
    keys = (("success", 3), ("seconds", 1), ("peak_force", 1))
    rows = [
        [way, summary["trials"], *(figure(summary, *key) for key in keys)]
        for way, summary in report.pop("ways").items()
    ]
    print_table([["", "trials", "success", "seconds", "peak force, N"], *rows])
    print_table(list(report.items()))
    return 0


if __name__ == "__main__":
    sys.exit(main())
