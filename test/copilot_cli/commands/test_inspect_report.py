"""`inspect`'s figures, flags and report, on episodes whose answers are known."""

import csv
import shutil
import sys
from html.parser import HTMLParser

import av
import numpy as np
import pytest

from copilot_data.bags.reading.messages import RawMessage
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.frames import image_message
from copilot_data.report.tables import write_csv

from support.bags import EPOCH, POSE, line, serialise, write_bag
from support.commands import call, refusal, report
from support.foreign import UPRIGHT, Foreign

HOSTILE = '=HYPERLINK("x")</td><script>alert(1)</script>'


def along(times, xs):
    return times, [[x, 0, 0, *UPRIGHT] for x in xs]


def reach(times):
    """Minimum jerk, from 0 to 1 in a second."""
    share = np.clip(times, 0, 1)
    return 10 * share**3 - 15 * share**4 + 6 * share**5


def figures(folder, streams, **labels):
    return report("inspect", write_bag(folder, streams, **labels))["episodes"][0]


def test_idle_time_peak_force_and_the_share_of_assistance(tmp_path):
    times, fast = np.arange(121) / 30, np.arange(2001) / 500
    blow = np.outer(fast == 1.03, [0, 30, 40, 0, 0, 0])  # between two control steps
    streams = {
        "operator/pose": along(times, 0.01 * (np.minimum(times, 1) + np.maximum(times - 2, 0))),
        "robot/wrench": (fast, blow),
        "copilot/residual": along(times, 0.002 * (times > 3)),
    }
    shown = figures(tmp_path, streams, copilot="peg")
    assert (shown["episode_seconds"], shown["idle_seconds"], shown["peak_force"]) == (4, 1, 50)
    assert shown["assisted_share"] == pytest.approx(0.25, abs=0.01)
    assert shown["flags"] == ["the force reaches 50 N"]


def test_one_reach_has_the_known_smoothness_at_any_size_and_pieces_have_less(tmp_path):
    times = np.arange(301) / 100
    paths = (0.01 * reach(times - 1), 0.3 * reach(times / 3), reach(times) + reach(times - 1.7))
    small, large, pieces = (
        figures(tmp_path, {"operator/pose": along(times, xs)})["smoothness"] for xs in paths
    )
    assert small == pytest.approx(-1.41, abs=0.02)
    assert large == pytest.approx(small, abs=0.02)
    assert pieces < small - 0.5


def test_each_streams_rate_gaps_and_skew(tmp_path):
    bag = Foreign(tmp_path / "bag")
    for t, row in zip(*line(4, 50), strict=True):
        bag.stamped("Pose", "/robot/pose", t + 0.01, row, stamp=EPOCH + round(t * 1e9))
        if not 1 < t < 1.5:
            bag.stamped("Wrench", "/robot/wrench", t + 0.21, [1] * 6, stamp=EPOCH + round(t * 1e9))
    (shown,) = report("inspect", bag.save())["episodes"]
    keys = ("rate", "gaps", "longest_gap", "skew_ms")
    assert [shown["topics"]["/robot/pose"][key] for key in keys] == [50, 0, 0, 0]
    assert [shown["topics"]["/robot/wrench"][key] for key in keys] == [44, 1, 0.5, 200]
    assert shown["flags"] == [
        "/robot/wrench has a gap of 0.50 s",
        "/robot/wrench is skewed by 200 ms",
    ]


def test_only_the_episodes_that_differ_from_their_peers_are_flagged(tmp_path):
    def streams(seconds, rate=30, until=None):
        return {"operator/pose": line(seconds), "robot/pose": line(until or seconds, rate)}

    for seconds in (2, 2.1, 2.2, 2.3):
        write_bag(tmp_path, streams(seconds))
    write_bag(tmp_path, streams(9), task="another")
    odd = {
        "duration is 9.0 s": streams(9),
        "runs at 10 Hz": streams(2, rate=10),
        "ends 1.5 s early": streams(2, until=0.5),
        "lacks /robot/pose": {"operator/pose": line(2)},
        "idle for 2.0": streams(2) | {"operator/pose": line(2, speed=0)},
    }
    for each in odd.values():
        write_bag(tmp_path, each)
    write_bag(tmp_path, streams(2), outcome="interrupted", dropped="12")
    flags = [" ".join(episode["flags"]) for episode in report("inspect", tmp_path)["episodes"]]
    assert flags[:5] == [""] * 5
    for words, said in zip([*odd, "interrupted the recorder lost 12"], flags[5:], strict=True):
        assert words in said


def test_a_cut_off_episode_is_pointed_out_with_the_command_that_saves_it(tmp_path):
    (tmp_path / "monday" / ".recording" / "ep_0002").mkdir(parents=True)
    assert f"teleop-copilot recover {tmp_path}" in refusal("inspect", tmp_path)
    write_bag(tmp_path, {"operator/pose": line(1)})
    status, _, said = call("inspect", tmp_path)
    assert status == 0
    assert f"teleop-copilot recover {tmp_path}" in said


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], set(), ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links |= {value for key, value in attributes if key in ("href", "src")}

    def handle_data(self, data):
        self.text += data


def filmed(folder):
    """Two seconds in which the picture gets lighter, with half a second of frames missing."""
    writer = EpisodeWriter(folder)
    for t, row in zip(*line(2, 10), strict=True):
        stamp = EPOCH + round(t * 1e9)
        writer.write(RawMessage("/operator/pose", POSE, stamp, serialise(POSE, stamp, row)))
        if not 0.5 < t < 1:
            writer.write(image_message("wrist", stamp, np.full((31, 41, 3), 100 * t, np.uint8)))
            writer.write(image_message("wrist", stamp, np.full((31, 41), 500, np.uint16)))
    good = image_message("wrist", stamp, np.zeros((31, 41, 3), np.uint8))
    writer.write(good._replace(data=good.data.replace(b"\xff\xd8\xff", b"bad")))
    return writer.finish({"operator": HOSTILE, HOSTILE: "007", "task": "007", "outcome": HOSTILE})


def test_the_report_links_up_plays_in_true_time_and_keeps_text_as_text(tmp_path):
    filmed(tmp_path / "bags").rename(tmp_path / "bags" / '<b>"odd"')
    write_bag(tmp_path / "bags", {"a": line(1), "b": line(1)})
    out = tmp_path / "report"
    _, _, said = call("inspect", tmp_path / "bags", "--report", out)
    assert "1 frame(s) are left out" in said
    index, first, second = (
        Page(out / name) for name in ("index.html", "episode-0001.html", "episode-0002.html")
    )
    assert index.links | first.links | second.links == {path.name for path in out.iterdir()}
    assert (index.tags.count("circle"), first.tags.count("video"), first.tags.count("svg")) == (
        4,
        2,
        3,
    )
    assert "name one in --map" in second.text
    for page in (index, first):
        assert HOSTILE in page.text
        assert '<b>"odd"' in page.text
        assert "script" not in page.tags
    with av.open(str(out / "episode-0001-1.mp4")) as film:
        frames = [(frame.time, frame.to_ndarray(format="rgb24").mean()) for frame in film.decode()]
    assert [t for t, _ in frames] == pytest.approx([t / 10 for t in range(21) if not 5 < t < 10])
    assert [light for _, light in frames] == pytest.approx([100 * t for t, _ in frames], abs=5)
    with (out / "episodes.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert (row["operator"], row["task"], row["seconds"]) == (f"'{HOSTILE}", "'007", "2.0")


def test_a_report_replaces_an_earlier_one_and_nothing_else(tmp_path):
    bags, out = tmp_path / "bags", tmp_path / "report"
    filmed(bags)
    write_bag(bags, {"operator/pose": line(1)})
    call("inspect", bags, "--report", out)
    (out / "notes.txt").write_text("mine")
    call("label", bags / "ep_0001", "--exclude")
    assert call("inspect", bags, "--report", out)[0] == 0
    links = Page(out / "index.html").links
    assert {path.name for path in out.iterdir()} == links | {"index.html", "notes.txt"}
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bags", "report"]
    (out / "report.json").write_text("[1]")
    assert "already exists" in refusal("inspect", bags, "--report", out)


def test_the_report_foretells_the_export_and_shows_the_gain(tmp_path):
    bags, helped = tmp_path / "bags", {"copilot": "peg", "gain": "0.35"}
    for number, outcome in enumerate(["success", "failure", "", "success", "success", "success"]):
        pose = line(2 + number / 10)
        streams = {"operator/pose": pose} if number != 4 else {"a": pose, "b": pose}
        write_bag(bags, streams, outcome=outcome, **helped)
    call("label", bags / "ep_0004", "--exclude")
    (bags / "ep_0006" / "metadata.yaml").write_text("cut")
    status, out, _ = call("inspect", bags, "--report", tmp_path / "report")
    page = Page(tmp_path / "report" / "index.html").text
    for words in (
        "stops at 2 bad bag(s). Without those, it takes 1 of the 6",
        *("outcome failure", "no outcome", "excluded", "name one in --map", "0.35"),
    ):
        assert words in page and words in out
    assert status == 2
    for name in ("ep_0005", "ep_0006"):
        shutil.rmtree(bags / name)
    fates = [episode["export"]["verdict"] for episode in report("inspect", bags)["episodes"]]
    assert fates == ["taken", "left out", "left out"]
    assert report("export", bags, "--format", "hdf5", "--out", tmp_path / "set")["episodes"] == 1


def test_without_pyav_the_report_says_why_it_has_no_video(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    _, _, said = call("inspect", filmed(tmp_path / "bags"), "--report", tmp_path / "report")
    assert "pip install av" in said
    assert "pip install av" in Page(tmp_path / "report" / "episode-0001.html").text


def test_a_spreadsheet_gets_text_as_text_and_numbers_as_numbers(tmp_path):
    risky = ["=1+1", " +1", "-2", "@SUM(A1)", "\tx", "1e3", "3-4", "TRUE"]
    plain = ['a "b",\nc;=d', "Zoë", -2.5]
    write_csv(tmp_path / "table.csv", [risky, plain])
    with (tmp_path / "table.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file, quoting=csv.QUOTE_NONNUMERIC))
    assert rows == [[f"'{cell}" for cell in risky], plain]
