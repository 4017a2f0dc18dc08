import struct

import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader

from copilot_core.errors import UserError
from copilot_core.topics import COMPRESSED, IMAGE
from copilot_data.bags.images import to_pixels
from copilot_data.bags.reading.messages import RawMessage, typestore
from copilot_data.bags.writing.episode_writer import EpisodeWriter
from copilot_data.bags.writing.frames import compress, info_message

from support.bags import EPOCH, make

RNG = np.random.default_rng(0)
Y, X = np.mgrid[:48, :64]
COLOR = np.dstack([40 + 3 * X, 200 - 3 * Y, 30 + X + Y]).astype(np.uint8)
MILLIMETRES = RNG.integers(0, 2**16, (48, 64), np.uint16)
METRES = np.where(X == Y, np.nan, RNG.uniform(0, 9, (48, 64))).astype(np.float32)
HEADER = make("std_msgs/Header", make("builtin_interfaces/Time", 12, 34), "lens")


def serialised(message):
    kind = message.__msgtype__
    return RawMessage("/frames", kind, EPOCH, bytes(typestore().serialize_cdr(message, kind)))


def raw(pixels, encoding, padding=0, big=False):
    rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)))
    fields = (*pixels.shape[:2], encoding, int(big), rows.shape[1], rows.ravel())
    return serialised(make("sensor_msgs/Image", HEADER, *fields))


def packed(form, suffix, pixels, before=b""):
    data = np.frombuffer(before + cv2.imencode(suffix, pixels)[1].tobytes(), np.uint8)
    return serialised(make("sensor_msgs/CompressedImage", HEADER, form, data))


def stored(frame, **options):
    """Return a frame's pixels after compression, as OpenCV reads them."""
    message = typestore().deserialize_cdr(compress(frame, **options).data, COMPRESSED)
    assert message.header == HEADER
    return cv2.imdecode(message.data, cv2.IMREAD_UNCHANGED)


def mosaic(pattern):
    channels = np.array(["rgb".index(colour) for colour in pattern]).reshape(2, 2)
    return COLOR[Y, X, channels[Y % 2, X % 2]]


@pytest.mark.parametrize(
    "frame",
    [
        raw(COLOR, "rgb8", padding=5),
        raw(COLOR[..., ::-1], "bgr8"),
        raw(np.dstack([COLOR, X.astype(np.uint8)]), "rgba8"),
        raw(cv2.cvtColor(COLOR, cv2.COLOR_RGB2YUV_YUY2), "yuv422_yuy2"),
        raw(cv2.cvtColor(COLOR, cv2.COLOR_RGB2YUV_UYVY), "yuv422"),
        raw(mosaic("rggb"), "bayer_rggb8"),
        raw(mosaic("gbrg"), "bayer_gbrg8"),
        packed("rgb8; png compressed bgr8", ".png", COLOR[..., ::-1]),
    ],
    ids=range(8),
)
def test_colour_in_any_encoding_keeps_its_colours_and_its_header(frame):
    assert np.abs(stored(frame, depth=False)[..., ::-1].astype(int) - COLOR).mean() < 3


def test_a_jpeg_is_not_compressed_again():
    frame = packed("rgb8; jpeg compressed bgr8", ".jpg", COLOR)
    assert compress(frame, depth=False) == frame


def test_depth_comes_back_bit_for_bit():
    for frame, expected in [
        (raw(MILLIMETRES, "16UC1", padding=2), MILLIMETRES),
        (raw(MILLIMETRES.astype(">u2"), "mono16", big=True), MILLIMETRES),
        (packed("16UC1; compressedDepth png", ".png", MILLIMETRES, bytes(12)), MILLIMETRES),
        (raw(METRES, "32FC1"), METRES),
    ]:
        assert stored(frame, depth=True).tobytes() == expected.tobytes()


def test_quantised_inverse_depth_becomes_metres():
    header = struct.pack("<iff", 0, 10100.0, -1009.0)
    frame = packed("32FC1; compressedDepth", ".png", np.array([[0, 9091, 4041]], np.uint16), header)
    np.testing.assert_allclose(stored(frame, depth=True), [[np.nan, 1, 2]])


@pytest.mark.parametrize(
    ("frame", "depth", "words"),
    [
        (raw(COLOR, "rgb8"), True, "its images are colour"),
        (raw(MILLIMETRES, "16UC1"), False, "its images are depth"),
        (raw(COLOR, "nv24"), False, "nv24 cannot be read"),
        (RawMessage("/frames", IMAGE, EPOCH, raw(COLOR, "rgb8").data[:-9]), False, "damaged"),
        (packed("png", ".png", COLOR, before=b"?"), False, "damaged"),
    ],
    ids=range(5),
)
def test_a_frame_that_cannot_be_compressed_says_why(frame, depth, words):
    with pytest.raises(UserError, match=words):
        compress(frame, depth)


def test_frames_are_written_without_ros(tmp_path):
    writer = EpisodeWriter(tmp_path)
    writer.write(info_message("top", EPOCH, 64, 48, [[50, 0, 32], [0, 51, 24], [0, 0, 1]]))
    writer.add_frame("top", EPOCH + 1, COLOR)
    writer.add_frame("top", EPOCH + 2, MILLIMETRES)
    with AnyReader([writer.finish({})]) as reader:
        found = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert found["/camera/top/camera_info"].p[[0, 2, 5, 6]].tolist() == [50, 32, 51, 24]
    assert np.abs(to_pixels(found["/camera/top/color/compressed"]) - COLOR.astype(int)).mean() < 2
    depth = found["/camera/top/depth/compressed"]
    assert depth.header.stamp.nanosec == 2
    np.testing.assert_array_equal(to_pixels(depth), MILLIMETRES)
