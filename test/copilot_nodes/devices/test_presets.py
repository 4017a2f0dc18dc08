"""Presets as users write them."""

import re
from fnmatch import fnmatch

import pyspacemouse
import pytest

from copilot_core.errors import UserError
from copilot_core.files.paths import config_dir, presets
from copilot_nodes.devices.preset import check_device, load_device
from copilot_nodes.session import Session

from support.station import preset_file


def test_every_shipped_preset_loads_and_only_the_gello_needs_calibrating():
    for name in presets("devices").keys() - {"gello"}:
        check_device(Session(device=name))
    with pytest.raises(UserError, match="calibrate-leader"):
        check_device(Session(device="gello"))


def test_a_preset_changes_only_what_it_names_and_null_unbinds(tmp_path):
    (tmp_path / "base.yaml").write_text("extends: joy\nsettings: {topic: /pad}\n")
    mine = load_device(
        preset_file(tmp_path, extends="base.yaml", buttons={"stop": None, "undo": 7})
    )
    assert (mine.settings["topic"], mine.settings["rumble_topic"]) == ("/pad", "joy/set_feedback")
    assert [one.button for name in ("stop", "undo", "deadman") for one in mine.buttons[name]] == [
        7,
        9,
    ]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"sped": 1}, "Did you mean speed?"),
        ({"driver": "joystick"}, "there is no driver joystick"),
        ({"settings": {"topik": "a"}}, "Did you mean topic?"),
        ({"settings": {"topic": "my pad"}}, "no ROS topic"),
        ({"buttons": {"sucess": 1}}, "Did you mean success?"),
        ({"buttons": {"deadman": None}}, "nothing is the deadman"),
        ({"buttons": {"fine": -1}}, "buttons.fine"),
        ({"axes": {"froward": 1}}, "Did you mean forward?"),
        ({"axes": {"up": {"axis": 1, "button": 2}}}, "either an axis or a button"),
        ({"extras": [{"driver": "pedal"}]}, "path is missing"),
        ({"extends": "webxr", "axes": {"up": 1}}, "remove them"),
        ({"extends": "tracker", "settings": {"frame": ["x", "z", "y"]}}, "right-handed"),
        ({"extends": "gello", "settings": {"signs": [1, 1]}}, "one for each of 7"),
        ({"extends": "mine.yaml"}, "extends itself"),
        ({"version": 2}, "upgrade"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, keys, words):
    with pytest.raises(UserError) as caught:
        load_device(preset_file(tmp_path, **{"extends": "joy"} | keys))
    assert words in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("seat", ["frnt", "nan", "1e9"])
def test_a_bad_seat_is_refused(seat):
    with pytest.raises(UserError, match="no seat"):
        check_device(Session(seat=seat))


def test_the_udev_rule_opens_every_spacemouse_and_nothing_else():
    text = (config_dir() / "udev" / "70-teleop-copilot.rules").read_text()
    rules = [line for line in text.splitlines() if line and not line.startswith("#")]
    patterns = [re.match(r'SUBSYSTEM=="hidraw", KERNELS=="(.+?)",', rule)[1] for rule in rules]
    known = {(vendor, product) for _, vendor, product in pyspacemouse.get_supported_devices()}
    known |= {(0x256F, 0xC62F), (0x256F, 0xC631)}  # which spacenavd lists too
    for ids in known | {(0x046D, 0xC52B), (0x256F, 0xC650), (0x1050, 0x0407)}:
        name = "0003:{:04X}:{:04X}.000A".format(*ids)
        assert any(fnmatch(name, pattern) for pattern in patterns) == (ids in known)
    assert len(rules) == len(known)
