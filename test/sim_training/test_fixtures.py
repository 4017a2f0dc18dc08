"""Printable fixtures: closed surfaces of the task's sizes, which fit together."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pytest
from manifold3d import Manifold

from copilot_cli.main import make_parser
from copilot_core.errors import UserError
from copilot_core.task_file import load_task
from sim_training.fixtures import pieces_of
from sim_training.world.parts import parts_of


@cache
def solids(name, clearance=0.0):
    return {piece.name: piece.solid for piece in pieces_of(load_task(name), clearance)}


def overlap(first, second):
    return (first ^ second).volume()


@pytest.mark.parametrize("name", ["peg", "gear", "nut"])
def test_every_file_is_a_closed_surface_that_faces_outward(name, tmp_path, capsys):
    words = ["fixtures", "--task", name, "--out", str(tmp_path), "--clearance", "0.3", "--json"]
    arguments = make_parser().parse_args(words)
    arguments.execute(arguments)
    files, heights = sorted(tmp_path.iterdir()), {}
    assert len(files) == len(json.loads(capsys.readouterr().out)["files"]) >= 3
    for file in files:
        data = file.read_bytes()
        facets = np.frombuffer(data[84:], [("n", "<f4", 3), ("c", "<f4", (3, 3)), ("x", "<u2")])
        corners = facets["c"].astype(float)
        assert int.from_bytes(data[80:84], "little") == len(facets)
        index = np.unique(corners.reshape(-1, 3), axis=0, return_inverse=True)[1].reshape(-1, 3)
        edges = Counter(
            zip(index.ravel().tolist(), np.roll(index, 1, 1).ravel().tolist(), strict=True)
        )
        assert all(count == 1 == edges[b, a] for (a, b), count in edges.items()), file.name
        assert np.linalg.det(corners).sum() / 6 > 100, file.name
        assert corners[..., 2].min() == pytest.approx(0, abs=1e-3)
        heights[file.stem] = corners[..., 2].max()
    task = load_task(name)
    assert heights["fixture"] == pytest.approx(1000 * parts_of(task).mouth_height, abs=1e-3)
    assert heights[name] == pytest.approx(1000 * task.parts.length, abs=1e-3)


@pytest.mark.parametrize("name", ["peg", "gear", "nut"])
def test_a_holder_takes_its_part_and_keeps_it_within_half_a_millimetre(name):
    part, holder = solids(name)[name], solids(name)["holder"]
    assert overlap(part, holder) < 1e-6 < overlap(part.translate((0.5, 0, 0)), holder)


@pytest.mark.parametrize(("clearance", "hole"), [(0.0, 8.1), (0.3, 8.4)])
def test_the_hole_has_the_tasks_size_and_the_clearance(clearance, hole):
    def gauge(diameter, bottom):
        pin = Manifold.cylinder(40, diameter / 2, -1, 128).translate((0, 0, bottom))
        return overlap(pin, solids("peg", clearance)["fixture"])

    assert gauge(hole - 0.01, 4.01) < 1e-6 < min(gauge(hole + 0.01, 4.01), gauge(hole - 0.01, 3.9))


def test_the_gears_mesh_on_their_shafts():
    pieces = solids("gear")
    assert overlap(pieces["gear"].translate((0, 0, 5.01)), pieces["fixture"]) < 1e-6
    for name, x, teeth in (("neighbour_1", 30.5, 20), ("neighbour_2", -50.5, 60)):
        assert overlap(pieces[name].translate((x, 0, 5.01)), pieces["fixture"]) < 1e-6
        tooth_on_tooth, meshed = (
            overlap(pieces[name].rotate((0, 0, turn)).translate((x, 0, 0)), pieces["gear"])
            for turn in (0, 180 / teeth)
        )
        assert meshed < 1e-6 < tooth_on_tooth


def test_the_nut_runs_down_the_bolt_clockwise():
    def jam(degrees):
        nut = solids("nut")["nut"].rotate((0, 0, degrees)).translate((0, 0, 12.25 * 3.5))
        return overlap(nut, solids("nut")["fixture"])

    # A quarter of a pitch higher takes a quarter turn anticlockwise, on a right-hand thread.
    assert jam(90) < 1e-6 < jam(-90)


def test_dimensions_that_cannot_be_printed_are_refused():
    task = load_task("gear")
    thin = task.parts.model_copy(
        update={"dimensions": task.parts.dimensions | {"hub_diameter": 0.013}}
    )
    with pytest.raises(UserError, match=r"hub would have a wall of 0\.5 mm"):
        pieces_of(task.model_copy(update={"parts": thin}), 2.0)
