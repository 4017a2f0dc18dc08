"""pyspacemouse, fed HID reports."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_core.geometry import turn_between
from copilot_nodes.devices import plugged

from support.desk import DT, Desk, X, Y, Z, soon
from support.hardware import SpaceMouse

COMPACT, WIRELESS, RECEIVER = "0000256F:0000C635", "0000256F:0000C62E", "0000256F:0000C652"
SPLIT = (COMPACT, "0000256F:0000C641")  # which report a turn apart from a shift


@pytest.fixture
def attach(tmp_path, monkeypatch):
    """Return a function that lists a hidraw node in a sysfs of our own."""
    monkeypatch.setattr(plugged, "SYS", tmp_path / "sys")
    monkeypatch.setattr(plugged, "DEV", tmp_path / "dev")
    monkeypatch.setattr(plugged, "RETRY", 0.005)

    def listed(number, ids):
        folder = tmp_path / "sys" / "hidraw" / f"hidraw{number}" / "device"
        folder.mkdir(parents=True)
        (folder / "uevent").write_text(f"HID_ID=0003:{ids}\nHID_PHYS=usb-1/input{number}\n")
        return SpaceMouse(tmp_path / "dev" / f"hidraw{number}", wireless=ids not in SPLIT)

    listed(0, "0000046D:0000C52B")  # somebody's keyboard, which is never opened
    return listed


def tell(desk, mouse, data):
    """Send reports, and wait until all have been taken."""
    before = desk.source.reports
    mouse.send(data)
    soon(lambda: desk.source.reports > before and not mouse.queued, "the reports are read")


def engage(desk, mouse):
    soon(lambda: desk.source.alive, "the SpaceMouse is open")
    desk.run(0.03)
    tell(desk, mouse, mouse.buttons(0))
    assert_allclose(desk.run(0.03), 0)
    assert desk.following


@pytest.mark.parametrize("ids", [COMPACT, WIRELESS])
def test_both_layouts_move_the_arm_the_way_that_the_cap_is_pushed(attach, ids):
    with attach(1, ids) as mouse, Desk("spacemouse") as desk:
        engage(desk, mouse)
        ways = {"y": -X, "x": -Y, "z": -Z, "ry": -X, "rx": -Y, "rz": -Z}
        for axis, way in ways.items():
            tell(desk, mouse, mouse.motion(**{axis: 500}))  # It can exceed its full scale of 350.
            soon(lambda: sum(map(bool, desk.source.read().axes)) == 1, "both halves are in")
            before = desk.target.orientation
            moved, turned = desk.run(0.1), turn_between(before, desk.target.orientation)[0]
            expected = [0 * way, 0.08 * way] if axis.startswith("r") else [0.015 * way, 0 * way]
            assert_allclose([moved, turned], expected, atol=1e-9)
            tell(desk, mouse, mouse.motion())
            soon(lambda: not any(desk.source.read().axes), "it is at rest")


def test_a_receiver_is_heard_on_any_interface_and_its_right_button_is_the_gripper(attach):
    with attach(1, RECEIVER), attach(2, RECEIVER) as mouse, Desk("spacemouse") as desk:
        engage(desk, mouse)
        tell(desk, mouse, mouse.buttons(0, 1))
        desk.run(0.03)
        assert desk.fingers == 0


@pytest.mark.parametrize("product", ["C62F", "C631", "C641"])
def test_models_that_the_library_lacks_or_gives_no_buttons_drive_the_arm(attach, product):
    with attach(1, f"0000256F:0000{product}") as mouse, Desk("spacemouse") as desk:
        engage(desk, mouse)
        tell(desk, mouse, mouse.motion(y=-350))
        soon(lambda: any(desk.source.read().axes), "it is deflected")
        assert desk.run(0.05)[0] > 0


@pytest.mark.parametrize(("receiver", "cable"), [("C62F", "C62E"), ("C632", "C631")])
def test_a_wireless_model_on_its_cable_is_read_there(attach, receiver, cable):
    with (
        attach(1, f"0000256F:0000{receiver}"),
        attach(2, f"0000256F:0000{cable}") as mouse,
        Desk("spacemouse") as desk,
    ):
        engage(desk, mouse)


def test_at_rest_it_says_nothing_and_is_not_lost(attach):
    with attach(1, COMPACT) as mouse, Desk("spacemouse") as desk:
        engage(desk, mouse)
        assert_allclose(desk.run(1.0), 0)
        assert desk.following


def test_queued_reports_do_not_outlast_the_release(attach):
    with attach(1, WIRELESS) as mouse, Desk("spacemouse") as desk:
        engage(desk, mouse)
        before = desk.source.reports
        tell(desk, mouse, mouse.motion(y=-350) * 60 + mouse.motion())
        soon(lambda: not any(desk.source.read().axes), "the newest report counts")
        assert desk.source.reports - before < 10
        assert_allclose(desk.run(0.5), 0)


def test_a_dropout_while_deflected_stops_the_arm_though_other_reports_come(attach):
    with attach(1, WIRELESS) as mouse, Desk("spacemouse") as desk:
        engage(desk, mouse)
        assert desk.run(0.3, lambda: tell(desk, mouse, mouse.motion(y=-350)))[0] > 0.04
        desk.run(0.14, lambda: mouse.send(mouse.battery()))
        assert not desk.following
        soon(lambda: "fell silent" in desk.source.trouble, "it says why")
        tell(desk, mouse, mouse.buttons())
        engage(desk, mouse)
        assert_allclose(desk.run(0.1), 0)  # The old deflection is forgotten.


def test_unplugged_it_stops_the_arm_and_plugged_in_it_resumes_without_a_jump(attach):
    with attach(1, COMPACT) as mouse, Desk("spacemouse") as desk:
        engage(desk, mouse)
        tell(desk, mouse, mouse.motion(y=-350))
        assert desk.run(0.05)[0] > 0
        mouse.unplug()
        soon(lambda: not desk.source.alive, "the loss is noticed, with no time passing")
        assert desk.seconds_to_stop() == pytest.approx(DT)
        assert "plug" in desk.controls.trouble
        desk.run(1.0)
        stopped = len(desk.path)
        mouse.plug()
        engage(desk, mouse)
        assert np.ptp(desk.path[stopped - 1 :], axis=0).max() == 0
        tell(desk, mouse, mouse.motion(y=-350))
        assert desk.run(0.05)[0] > 0


def test_it_says_whether_the_device_or_the_permission_is_missing(attach, monkeypatch):
    real_open = os.open

    def refuse(path, *rest, **options):  # A mode would not stop root.
        if "hidraw" in str(path):
            raise PermissionError(13, "Permission denied", str(path))
        return real_open(path, *rest, **options)

    with Desk("spacemouse") as desk:
        soon(lambda: "no SpaceMouse is plugged in" in desk.source.trouble, "it is missed")
        monkeypatch.setattr(os, "open", refuse)
        attach(1, COMPACT)
        soon(lambda: "70-teleop-copilot.rules" in desk.source.trouble, "the rule is the cure")
