"""pyspacemouse, fed HID reports."""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose

from copilot_core.geometry import turn_between
from copilot_nodes.devices import plugged

from support.hardware import SpaceMouse
from support.station import DT, Station, X, Y, Z, soon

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


def tell(station, mouse, data):
    """Send reports, and wait until all have been taken."""
    before = station.source.reports
    mouse.send(data)
    soon(lambda: station.source.reports > before and not mouse.queued, "the reports are read")


def engage(station, mouse):
    soon(lambda: station.source.alive, "the SpaceMouse is open")
    station.run(0.03)
    tell(station, mouse, mouse.buttons(0))
    assert_allclose(station.run(0.03), 0)
    assert station.following


@pytest.mark.parametrize("ids", [COMPACT, WIRELESS])
def test_both_layouts_move_the_arm_the_way_that_the_cap_is_pushed(attach, ids):
    with attach(1, ids) as mouse, Station("spacemouse") as station:
        engage(station, mouse)
        ways = {"y": -X, "x": -Y, "z": -Z, "ry": -X, "rx": -Y, "rz": -Z}
        for axis, way in ways.items():
            tell(
                station, mouse, mouse.motion(**{axis: 500})
            )  # It can exceed its full scale of 350.
            soon(lambda: sum(map(bool, station.source.read().axes)) == 1, "both halves are in")
            before = station.target.orientation
            moved, turned = station.run(0.1), turn_between(before, station.target.orientation)[0]
            expected = [0 * way, 0.08 * way] if axis.startswith("r") else [0.015 * way, 0 * way]
            assert_allclose([moved, turned], expected, atol=1e-9)
            tell(station, mouse, mouse.motion())
            soon(lambda: not any(station.source.read().axes), "it is at rest")


def test_a_receiver_is_heard_on_any_interface_and_its_right_button_is_the_gripper(attach):
    with attach(1, RECEIVER), attach(2, RECEIVER) as mouse, Station("spacemouse") as station:
        engage(station, mouse)
        tell(station, mouse, mouse.buttons(0, 1))
        station.run(0.03)
        assert station.fingers == 0


@pytest.mark.parametrize("product", ["C62F", "C631", "C641"])
def test_models_that_the_library_lacks_or_gives_no_buttons_drive_the_arm(attach, product):
    with attach(1, f"0000256F:0000{product}") as mouse, Station("spacemouse") as station:
        engage(station, mouse)
        tell(station, mouse, mouse.motion(y=-350))
        soon(lambda: any(station.source.read().axes), "it is deflected")
        assert station.run(0.05)[0] > 0


@pytest.mark.parametrize(("receiver", "cable"), [("C62F", "C62E"), ("C632", "C631")])
def test_a_wireless_model_on_its_cable_is_read_there(attach, receiver, cable):
    with (
        attach(1, f"0000256F:0000{receiver}"),
        attach(2, f"0000256F:0000{cable}") as mouse,
        Station("spacemouse") as station,
    ):
        engage(station, mouse)


def test_at_rest_it_says_nothing_and_is_not_lost(attach):
    with attach(1, COMPACT) as mouse, Station("spacemouse") as station:
        engage(station, mouse)
        assert_allclose(station.run(1.0), 0)
        assert station.following


def test_queued_reports_do_not_outlast_the_release(attach):
    with attach(1, WIRELESS) as mouse, Station("spacemouse") as station:
        engage(station, mouse)
        before = station.source.reports
        tell(station, mouse, mouse.motion(y=-350) * 60 + mouse.motion())
        soon(lambda: not any(station.source.read().axes), "the newest report counts")
        assert station.source.reports - before < 10
        assert_allclose(station.run(0.5), 0)


def test_a_dropout_while_deflected_stops_the_arm_though_other_reports_come(attach):
    with attach(1, WIRELESS) as mouse, Station("spacemouse") as station:
        engage(station, mouse)
        assert station.run(0.3, lambda: tell(station, mouse, mouse.motion(y=-350)))[0] > 0.04
        station.run(0.14, lambda: mouse.send(mouse.battery()))
        assert not station.following
        soon(lambda: "fell silent" in station.source.trouble, "it says why")
        tell(station, mouse, mouse.buttons())
        engage(station, mouse)
        assert_allclose(station.run(0.1), 0)  # The old deflection is forgotten.


def test_unplugged_it_stops_the_arm_and_plugged_in_it_resumes_without_a_jump(attach):
    with attach(1, COMPACT) as mouse, Station("spacemouse") as station:
        engage(station, mouse)
        tell(station, mouse, mouse.motion(y=-350))
        assert station.run(0.05)[0] > 0
        mouse.unplug()
        soon(lambda: not station.source.alive, "the loss is noticed, with no time passing")
        assert station.seconds_to_stop() == pytest.approx(DT)
        assert "plug" in station.controls.trouble
        station.run(1.0)
        stopped = len(station.path)
        mouse.plug()
        engage(station, mouse)
        assert np.ptp(station.path[stopped - 1 :], axis=0).max() == 0
        tell(station, mouse, mouse.motion(y=-350))
        assert station.run(0.05)[0] > 0


def test_it_says_whether_the_device_or_the_permission_is_missing(attach, monkeypatch):
    real_open = os.open

    def refuse(path, *rest, **options):  # A mode would not stop root.
        if "hidraw" in str(path):
            raise PermissionError(13, "Permission denied", str(path))
        return real_open(path, *rest, **options)

    with Station("spacemouse") as station:
        soon(lambda: "no SpaceMouse is plugged in" in station.source.trouble, "it is missed")
        monkeypatch.setattr(os, "open", refuse)
        attach(1, COMPACT)
        soon(lambda: "70-teleop-copilot.rules" in station.source.trouble, "the rule is the cure")
