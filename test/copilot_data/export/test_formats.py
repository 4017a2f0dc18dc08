"""What each format holds, read back without our code and compared with how the bags were made."""

import io
import json
import struct

import av
import h5py
import numpy as np
import pyarrow.parquet as pq
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from PIL import Image

from copilot_core.errors import UserError
from copilot_data.export import statistics
from copilot_data.export.formats import lerobot, rlds

from support import exports as made
from support.bags import EPOCH

T = np.arange(31) / 15
FRAMES = made.frame_at(T)
ACTION = np.hstack([made.pose_at(T, made.CORRECTION), made.gripper_at(T)])
COMMAND = np.hstack([made.pose_at(T), made.gripper_at(T)])
STATE = np.hstack([made.pose_at(T, made.LAG), 0.9 * made.gripper_at(T)])
FRAME_STAMPS = [made.stamp_of(n / made.CAMERA_RATE + made.CAMERA_DELAY) for n in FRAMES]
FACTS = [
    {"bag": "ep_0001", "sentence": made.SENTENCE, "operator": "ada", "copilot": "peg"},
    {"bag": "ep_0003", "sentence": "Again.", "operator": "bo", "copilot": ""},
]
FACTS[0] |= {"robot": "fr3", "outcome": "success", "assisted": True, "generated": False}
FACTS[1] |= {"robot": "fr3", "outcome": "success", "assisted": False, "generated": True}


def close(values, expected):
    np.testing.assert_allclose(np.reshape(values, np.shape(expected)), expected, atol=1e-6)


def check_images(colors, millimetres, metres):
    for color, fine, floats, number in zip(colors, millimetres, metres, FRAMES, strict=True):
        assert np.abs(color.astype(int) - made.color_of(number)).mean() < 4  # Frames differ by 5.
        np.testing.assert_array_equal(fine.squeeze(), made.depth_of(number), strict=True)
        np.testing.assert_array_equal(floats.squeeze(), made.depth_of(number, "f"), strict=True)


def opened(data):
    return np.asarray(Image.open(io.BytesIO(data)))


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    return made.session(tmp_path_factory.mktemp("bags"))


@pytest.fixture(scope="module")
def hub(bags, tmp_path_factory):
    out = tmp_path_factory.mktemp("lerobot") / "peg"
    with pytest.MonkeyPatch.context() as patch:  # so that files and row groups roll over
        patch.setattr(lerobot, "_GROUP_PIXELS", 64 * 48 * 2 * 7)
        patch.setattr(lerobot, "_EPISODES_PER_FILE", 1)
        made.export(bags, out, "lerobot")
    return out


def test_lerobot_holds_the_steps(hub):
    table = pq.read_table(hub / "data/chunk-000/file-000.parquet").to_pydict()
    close(table["action"], ACTION)
    close(table["operator_command"], COMMAND)
    close(table["observation.state"], STATE)
    close(table["observation.wrench"], made.wrench_at(T))
    close(table["observation.joint_position"], made.joints_at(T))
    close(table["observation.joint_velocity"], made.joints_at(np.ones(31)))
    close(table["observation.environment_state"][9][:10], [0.5, 0.1, 0, 0, 0, 0, 1, 0.412, 0, 0.17])
    close(table["wrist_pose"][0], [1, 0, 0.5, 0, 1, 0, 0])
    close(table["timestamp"], T)
    assert table["next.reward"] == table["next.done"] == [0] * 30 + [1]
    assert table["stamp_step"] == [EPOCH + k * 10**9 // 15 for k in range(31)]
    assert table["stamp_action"] == [EPOCH + k * 50 // 15 * 20_000_000 for k in range(31)]
    assert table["stamp_wrist_image"] == table["stamp_scene_depth"] == FRAME_STAMPS

    with av.open(hub / "videos/observation.images.wrist/chunk-000/file-000.mp4") as video:
        frames = list(video.decode(video=0))
    close([frame.time for frame in frames], T)
    depths = [
        [opened(cell["bytes"]) for cell in table[f"observation.images.{camera}_depth"]]
        for camera in ("wrist", "scene")
    ]
    check_images([frame.to_ndarray(format="rgb24") for frame in frames], *depths)


def test_lerobot_indexes_its_episodes_without_gaps(hub):
    table = pq.read_table(hub / "data", columns=["index", "episode_index", "task_index"])
    assert table["index"].to_pylist() == list(range(47))
    assert table["episode_index"].to_pylist() == table["task_index"].to_pylist()
    assert table["episode_index"].to_pylist() == [0] * 31 + [1] * 16
    episodes = pq.read_table(hub / "meta/episodes").to_pylist()
    for number, (episode, facts) in enumerate(zip(episodes, FACTS, strict=True)):
        assert episode.items() >= facts.items()
        assert episode["data/file_index"] == episode["meta/episodes/file_index"] == number
    assert [(e["dataset_from_index"], e["dataset_to_index"]) for e in episodes] == [
        (0, 31),
        (31, 47),
    ]
    assert json.loads(episodes[0]["cameras"])["wrist"]["k"] == made.MATRIX
    assert pq.read_table(hub / "meta/tasks.parquet")["task"].to_pylist() == [
        made.SENTENCE,
        "Again.",
    ]


def test_lerobot_describes_itself(hub):
    info, stats, ours = (
        json.loads((hub / f"meta/{name}.json").read_text())
        for name in ("info", "stats", "teleop_copilot")
    )
    assert (info["fps"], info["total_frames"], info["robot_type"]) == (15, 47, "fr3")
    stored = {key for key, feature in info["features"].items() if feature["dtype"] != "video"}
    assert stored == set(pq.read_schema(hub / "data/chunk-000/file-001.parquet").names)
    assert [key for key in info["features"] if key.startswith("action")] == ["action"]
    units = [info["features"][f"observation.images.{c}_depth"]["info"] for c in ("wrist", "scene")]
    assert [unit["depth_unit"] for unit in units] == ["mm", "m"]
    assert ours["features"]["action"]["frames"] == ["base"]
    assert ours["features"]["observation.wrench"]["units"] == ["N"] * 3 + ["N m"] * 3
    assert ours["features"]["observation.images.wrist"]["frames"] == ["wrist_optical_frame"]

    both = np.vstack([ACTION, ACTION[:16]])
    expected = {"mean": both.mean(0), "std": both.std(0), "min": both.min(0), "max": both.max(0)}
    for key, values in (expected | {"q90": np.quantile(both, 0.9, axis=0), "count": [47]}).items():
        close(stats["action"][key], values)
    shown = np.mean([made.color_of(n) for n in [*FRAMES, *FRAMES[:16]]], axis=(0, 1, 2)) / 255
    np.testing.assert_allclose(
        stats["observation.images.wrist"]["mean"], shown[:, None, None], 0.03
    )
    assert np.isfinite(list(stats["observation.images.scene_depth"].values())[:-1]).all()


def test_statistics_stay_right_when_their_sample_is_thinned(monkeypatch):
    monkeypatch.setattr(statistics, "_KEPT", 4000)
    rows, gathered = np.linspace([0, 5], [1, 9], 50_000), statistics.Statistics(2)
    for part in np.array_split(rows, 70):
        gathered.add(part)
    result = gathered.result()
    close([result["mean"], result["std"]], [rows.mean(0), rows.std(0)])
    np.testing.assert_allclose([result["q10"][0], result["q90"][0]], [0.1, 0.9], atol=0.03)


def example_class():
    """tf.train.Example, declared to the real protobuf library."""
    file = descriptor_pb2.FileDescriptorProto(name="example", syntax="proto3")
    kinds = descriptor_pb2.FieldDescriptorProto
    for name, fields in {
        "Bytes": [("values", "BYTES")],
        "Floats": [("values", "FLOAT")],
        "Integers": [("values", "INT64")],
        "Feature": [("bytes", "Bytes"), ("floats", "Floats"), ("integers", "Integers")],
        "Entry": [("key", "STRING"), ("feature", "Feature")],
        "Features": [("values", "Entry")],
        "Example": [("features", "Features")],
    }.items():
        declared = file.message_type.add(name=name)
        for number, (field, kind) in enumerate(fields, 1):
            label = kinds.LABEL_REPEATED if field == "values" else kinds.LABEL_OPTIONAL
            what = {"type": f"TYPE_{kind}"} if kind.isupper() else {"type_name": kind}
            declared.field.add(name=field, number=number, label=label, **what)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Example"))


def masked_crc(data):
    table = list(range(256))
    for _ in range(8):
        table = [entry >> 1 ^ (0x82F63B78 if entry & 1 else 0) for entry in table]
    crc = 0xFFFFFFFF
    for byte in data:
        crc = table[(crc ^ byte) & 255] ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32


def read_records(path):
    file = io.BytesIO(path.read_bytes())
    while head := file.read(12):
        length, checksum = struct.unpack("<QI", head)
        data = file.read(length)
        assert (checksum, *struct.unpack("<I", file.read(4))) == (
            *map(masked_crc, (head[:8], data)),
        )
        entries = example_class().FromString(data).features.values
        yield {entry.key: list(entry.feature.ListFields()[0][1].values) for entry in entries}


def leaves(node, path=()):
    node = node["sequence"]["feature"] if "sequence" in node else node
    if "featuresDict" not in node:
        return {"/".join(path): node}
    children = node["featuresDict"]["features"].items()
    return {k: v for name, child in children for k, v in leaves(child, (*path, name)).items()}


@pytest.mark.parametrize(("shard", "lengths"), [(2**30, [2]), (1, [1, 1])])
def test_rlds_holds_the_episodes(bags, tmp_path, monkeypatch, shard, lengths):
    monkeypatch.setattr(rlds, "_SHARD", shard)
    out = tmp_path / "My Pegs" / "2.0.1"
    made.export(bags, out, "rlds")
    count = len(lengths)
    names = [f"my_pegs-train.tfrecord-{n:05d}-of-{count:05d}" for n in range(count)]
    first, second = (record for name in names for record in read_records(out / name))
    info = json.loads((out / "dataset_info.json").read_text())
    assert (info["name"], info["version"]) == ("my_pegs", "2.0.1")
    assert list(map(int, info["splits"][0]["shardLengths"])) == lengths
    schema = leaves(json.loads((out / "features.json").read_text()))
    assert schema.keys() == first.keys()
    assert "Units: m, m, m, 1, 1, 1, 1, 1. Frame: base" in schema["steps/action"]["description"]

    close(first["steps/action"], ACTION)
    close(second["steps/action"], ACTION[:16])
    close(first["steps/operator_command"], COMMAND)
    close(first["steps/observation/state"], STATE)
    close(first["steps/observation/wrench"], made.wrench_at(T))
    assert first["steps/stamp_wrist_image"] == FRAME_STAMPS
    assert first["steps/is_first"][::-1] == first["steps/is_last"] == [0] * 30 + [1]
    assert first["steps/is_terminal"] == first["steps/reward"] == first["steps/is_last"]
    assert first["steps/language_instruction"] == [made.SENTENCE.encode()] * 31
    for record, facts in zip((first, second), FACTS, strict=True):
        for key, fact in facts.items():
            assert record[f"episode_metadata/{key}"] == [
                fact.encode() if fact == str(fact) else fact
            ]
    colors, millimetres, metres = (
        [opened(data) for data in first[f"steps/observation/{name}"]]
        for name in ("wrist_image", "wrist_depth", "scene_depth")
    )
    check_images(colors, millimetres, [pixels.view("<f4") for pixels in metres])


@pytest.mark.parametrize(
    ("module", "limit", "cure"), [(rlds, "LARGEST", "--size"), (lerobot, "_LONGEST", "split")]
)
def test_an_episode_beyond_a_format_is_refused(bags, tmp_path, monkeypatch, module, limit, cure):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(UserError, match=f"ep_0001 .*{cure}"):
        made.export(bags, tmp_path / "out", module.__name__.rpartition(".")[2])
    assert not list(tmp_path.iterdir())


def test_hdf5_is_laid_out_as_robomimic_has_it(bags, tmp_path):
    report = made.export(bags, tmp_path / "pegs.hdf5", "hdf5")
    assert [path.name for path in tmp_path.iterdir()] == ["pegs.hdf5"]
    with h5py.File(tmp_path / "pegs.hdf5") as file:
        data, demo = file["data"], file["data/demo_0"]
        assert (list(data), data.attrs["total"]) == (["demo_0", "demo_1"], 47)
        assert json.loads(data.attrs["env_args"])["env_kwargs"]["control_freq"] == 15
        assert (list(file["mask/train"]), list(file["mask/valid"])) == ([b"demo_0"], [b"demo_1"])
        for name, steps, facts in zip(data, (31, 16), FACTS, strict=True):
            assert dict(data[name].attrs).items() >= (facts | {"num_samples": steps}).items()
        close(demo["actions"], ACTION)
        close(demo["operator_command"], COMMAND)
        parts = [demo[f"obs/robot0_{name}"] for name in ("eef_pos", "eef_quat", "gripper_qpos")]
        close(np.hstack(parts), STATE)
        close(demo["obs/robot0_eef_wrench"], made.wrench_at(T))
        close(demo["obs/robot0_joint_pos"], made.joints_at(T))
        assert list(demo["dones"]) == list(demo["rewards"]) == [0] * 30 + [1]
        assert list(demo["stamp_wrist_image"]) == FRAME_STAMPS
        check_images(*(demo[f"obs/{k}"] for k in ("wrist_image", "wrist_depth", "scene_depth")))
        for key, values in demo["obs"].items():
            np.testing.assert_array_equal(demo["next_obs"][key], values[()][[*range(1, 31), 30]])
        described = json.loads(data.attrs["teleop_copilot"])["features"]
        assert described == report["features"]
        assert all(demo[key].shape[1:] == tuple(about["shape"]) for key, about in described.items())
        assert described["obs/robot0_eef_pos"]["frames"] == ["base"]
        assert list(demo["obs/wrist_depth"].attrs["units"]) == ["mm"]
