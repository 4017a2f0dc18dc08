"""python-evdev, fed the kernel's input events."""

import os
import struct

import pytest
from evdev import ecodes as e
from numpy.testing import assert_allclose

from copilot_core.errors import UserError
from copilot_nodes.devices import plugged

from support.hardware import InputNode, Kernel
from support.station import DT, Station, X, Z, joy, preset_file, soon

STICK, TRIGGER, HAT = (-32768, 32767), (0, 1023), (-1, 1)
SHARED = {e.ABS_X: STICK, e.ABS_Y: STICK, e.ABS_HAT0X: HAT, e.ABS_HAT0Y: HAT}
WIRED = SHARED | {e.ABS_RX: STICK, e.ABS_RY: STICK, e.ABS_Z: TRIGGER, e.ABS_RZ: TRIGGER}
BLUETOOTH = SHARED | {e.ABS_Z: STICK, e.ABS_RZ: STICK, e.ABS_BRAKE: TRIGGER, e.ABS_GAS: TRIGGER}
PUSH = (e.EV_ABS, e.ABS_Y, -32768)


@pytest.fixture
def attach(tmp_path, monkeypatch):
    """Return a function that lists an input node in a sysfs of our own."""
    monkeypatch.setattr(plugged, "SYS", tmp_path / "sys")
    monkeypatch.setattr(plugged, "DEV", tmp_path / "dev")
    monkeypatch.setattr(plugged, "RETRY", 0.005)
    nodes = []

    def listed(keys="7cdb000000000000 0 0 0 0", properties="0", on="pad", ranges=WIRED, **more):
        name = f"event{len(nodes)}"
        folder = tmp_path / "sys" / "input" / name / "device"
        (folder / "capabilities").mkdir(parents=True)
        (folder / "capabilities" / "key").write_text(keys + "\n")
        (folder / "properties").write_text(properties + "\n")
        (folder / "device").symlink_to(tmp_path / on)
        nodes.append(InputNode(tmp_path / "dev" / "input" / name, ranges, **more))
        Kernel(monkeypatch, *nodes)
        return nodes[-1]

    listed(keys="1000000000007 ff9f207ac14057ff febeffdfffefffff fffffffffffffffe", on="keyboard")
    return listed


def tell(source, node, *events):
    before = source.reports
    node.send(node.events(*events))
    soon(lambda: source.reports > before and not node.queued, "the events are read")


def engage(station, pad):
    soon(lambda: station.source.alive, "the pad is open")
    station.run(0.03)
    tell(station.source, pad, (e.EV_KEY, e.BTN_TL, 1))
    assert_allclose(station.run(0.03), 0)
    assert station.following


@pytest.mark.parametrize(("ranges", "right"), [(WIRED, e.ABS_RY), (BLUETOOTH, e.ABS_RZ)])
def test_the_sticks_drive_and_the_cross_asks_for_actions(attach, ranges, right):
    with attach(ranges=ranges) as pad, Station("gamepad") as station:
        engage(station, pad)
        tell(station.source, pad, PUSH, (e.EV_ABS, right, 32767), (e.EV_ABS, e.ABS_HAT0X, -1))
        assert_allclose(station.run(0.1), 0.012 * (X - Z), atol=1e-9)
        assert station.actions == ["home"]


@pytest.mark.parametrize(("vendor", "top"), [(0x045E, e.BTN_Y), (0x054C, e.BTN_NORTH)])
def test_a_tap_of_the_top_button_is_success_on_every_make(attach, vendor, top):
    with attach(vendor=vendor) as pad, Station("gamepad") as station:
        engage(station, pad)
        tell(station.source, pad, (e.EV_KEY, top, 1), (e.EV_SYN, 0, 0), (e.EV_KEY, top, 0))
        station.run(0.03)
        assert station.actions == ["success_next"]


def test_unplugged_it_stops_and_a_deadman_held_through_it_must_be_pressed_anew(attach):
    with attach() as pad, Station("gamepad") as station:
        engage(station, pad)
        tell(station.source, pad, PUSH)
        pad.unplug()
        soon(lambda: not station.source.alive, "the loss is noticed, with no time passing")
        assert station.seconds_to_stop() == pytest.approx(DT)
        pad.plug()
        soon(lambda: station.source.alive, "the pad is open again")
        assert_allclose(station.run(0.2), 0)
        tell(station.source, pad, (e.EV_KEY, e.BTN_TL, 0), (e.EV_ABS, e.ABS_Y, 0))
        engage(station, pad)


def test_a_release_that_the_kernel_dropped_is_still_seen(attach):
    with attach() as pad, Station("gamepad") as station:
        engage(station, pad)
        pad.keys.clear()
        tell(station.source, pad, (e.EV_SYN, e.SYN_DROPPED, 0))
        assert station.seconds_to_stop() == pytest.approx(DT)


def test_a_pad_that_only_reports_changes_pauses_when_they_cease(attach):
    with attach() as pad, Station("gamepad") as station:
        engage(station, pad)
        tell(station.source, pad, PUSH)
        assert station.run(0.53)[0] > 0.05
        assert_allclose(station.run(0.3), 0)


def test_motion_sensors_tell_a_steady_stick_from_a_pad_out_of_range(attach):
    with attach() as pad, attach("0", "40", ranges={}) as sensors, Station("gamepad") as station:
        engage(station, pad)
        tell(station.source, pad, PUSH)
        for _ in range(20):
            assert station.run(0.05)[0] == pytest.approx(0.006)
            tell(station.source, sensors, (e.EV_MSC, e.MSC_TIMESTAMP, 1))
        assert station.seconds_to_stop() <= 0.15


def test_a_rumble_is_a_short_effect_that_is_played(attach):
    with attach() as pad, Station("gamepad") as station:
        engage(station, pad)
        station.source.rumble(0.5)
        kind, _, _, _, _, milliseconds, _, strong, weak = struct.unpack_from(
            "Hh5H2x2H", pad.effects[0]
        )
        assert (kind, milliseconds, strong, weak) == (e.FF_RUMBLE, 200, 32768, 32768)
        assert struct.unpack("llHHi", os.read(pad.far, 24))[2:] == (e.EV_FF, 7, 1)


def test_pedals_are_a_deadman_and_label_episodes_beside_another_device(attach, tmp_path):
    with attach(keys="0", on="pedals", ranges={}) as pedals:
        extra = {"driver": "pedal", "settings": {"path": pedals.path}}
        extra["buttons"] = {"deadman": 1, "success_next": 2}
        path = preset_file(tmp_path, extends="joy", buttons={"deadman": None}, extras=[extra])
        with Station(path) as station:
            station.topics["joy"], source = joy(), station.controls.extras[0].source
            soon(lambda: source.alive, "the pedals are open")
            station.run(0.03)
            tell(source, pedals, (e.EV_KEY, e.KEY_B, 1), (e.EV_KEY, e.KEY_C, 1))
            station.run(0.03)
            tell(source, pedals, (e.EV_KEY, e.KEY_C, 2))  # the key's repeat
            station.run(0.03)
            assert (station.following, station.actions, pedals.grabbed) == (
                True,
                ["success_next"],
                True,
            )
            pedals.unplug()
            soon(lambda: not source.alive, "the loss is noticed")
            assert station.seconds_to_stop() == pytest.approx(DT)
            assert "there is no deadman" in station.controls.trouble

    extra["settings"]["keys"] = ["b"]
    with pytest.raises(UserError, match="such as KEY_B"):
        Station(preset_file(tmp_path, extends="joy", extras=[extra]))
