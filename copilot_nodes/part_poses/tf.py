"""tf's messages, read from their bytes."""

from rosbags.serde import SerdeError

from copilot_core.inbox import Sample, flaw, sample_pose
from copilot_data.bags.reading.messages import typestore
from copilot_nodes.part_poses.frames import Frames


def read_tf(frames: Frames, data: bytes, static: bool, now: int) -> None:
    """Add a serialised TFMessage's valid transforms. A moving one with no stamp is of `now`."""
    try:
        message = typestore().deserialize_cdr(data, "tf2_msgs/msg/TFMessage")
    except SerdeError:
        return
    for each in message.transforms:  # type: ignore[attr-defined]
        header, p, q = each.header, each.transform.translation, each.transform.rotation
        sample = Sample([p.x, p.y, p.z, q.x, q.y, q.z, q.w])
        if not flaw(sample, ""):
            stamp = 0 if static else header.stamp.sec * 10**9 + header.stamp.nanosec or now
            frames.add(header.frame_id, each.child_frame_id, sample_pose(sample), stamp)
