import json
import re

from copilot_core.cameras import parse_cameras
from copilot_core.files.paths import config_dir
from copilot_core.topics import RECORDED
from copilot_nodes.recorder.definitions import find_class
from copilot_nodes.recorder.recorded_topics import list_sources


def test_the_foxglove_layout_shows_only_topics_and_fields_that_bags_have():
    text = (config_dir() / "foxglove_layout.json").read_text()
    layout = json.loads(text)
    assert set(re.findall(r"\w+!\w+", str(layout["layout"]))) == set(layout["configById"])
    recorded = {source.name for source in list_sources(parse_cameras("wrist,scene"), "", str)}
    paths = re.findall(r'"/([\w/.]+)', text)
    assert len(paths) > 10
    for topic, *fields in (path.split(".") for path in paths):
        assert topic in recorded
        value = find_class(RECORDED[topic])() if fields else None
        for field in fields:
            assert hasattr(value, field), f"{topic} has no {field}"
            value = getattr(value, field)
