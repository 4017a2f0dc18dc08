"""All that the page says about the session, and what the operator should do next."""

from typing import Any, NamedTuple

from copilot_core.command import CLOSED_BELOW, OPEN_ABOVE
from copilot_nodes.console.actions import Actions
from copilot_nodes.console.health import Row, for_keys, health, plain
from copilot_nodes.console.topic_cache import OK, Setup, TopicCache

NO_ROBOT, NO_INPUT = "Waiting for the robot", "No input"
_DISENGAGED = {
    "assisting": "Correcting your command",
    "waiting for contact": "Disengaged until the parts touch",
    "the robot is not following": "Disengaged while the arm holds",
}
VERDICTS = {
    "success": "Success",
    "force": "Too much force",
    "drop": "Part dropped",
    "timeout": "Over the time limit",
    "cross_thread": "Cross-threaded",
}


class Prompt(NamedTuple):
    """The banner."""

    tone: str  # idle, ready, moving, warn or stop
    title: str
    detail: str = ""
    action: str = ""  # what its button does, if it has one


def prompt(setup: Setup, cache: TopicCache, phase: str) -> Prompt:
    """Return the one thing that the operator most needs to know."""
    if not (robot := cache.status("robot/status")):
        if cache["robot/status"].count:
            cure = "Use the emergency stop." if setup.profile.real else "Look at the terminal."
            return Prompt("stop", "The robot's bridge is silent", cure)
        return Prompt("idle", NO_ROBOT)
    mode, homing = robot.values.get("mode"), robot.values.get("homing")
    reason = _sentence(robot.text.removeprefix(f"{mode}: "))
    hold = "Hold Space" if _has_keys(setup) else "Hold the deadman"
    unrecorded = setup.record and not setup.play and not cache.value("recorder/status", "episode")
    if mode in ("stopped", "fault"):
        return Prompt("stop", mode.capitalize(), reason, "recover")
    if robot.values.get("armed") == "false":
        return Prompt("warn", "Not armed", _sentence(reason.removeprefix("Not armed: ")), "arm")
    if homing == "moving":
        return Prompt("moving", reason.rstrip("."), "Keep holding. Letting go stops the arm.")
    if mode == "following":
        if warning := robot.values.get("warning"):
            return Prompt("warn", "Moving", _sentence(warning))
        return Prompt("moving", "Moving", "Not recording." if unrecorded else "")
    if (device := cache.status("operator/status")) and device.level != OK:
        return Prompt("warn", NO_INPUT, _sentence(device.text))
    if setup.device == "sim":
        return Prompt("idle", "Holding", "A simulated operator drives this session.")
    again = "Let go, then h" + hold[1:] if robot.level != OK else hold
    if phase == "resetting":
        return Prompt("ready", f"{again} to reset", "The move is not recorded.", "cancel")
    if homing:
        return Prompt("ready", reason.replace("Hold the deadman", again).rstrip("."))
    if phase == "ready" and (robot.level == OK or robot.text.startswith("holding: at ")):
        return Prompt("ready", "Ready", f"{again} to move. Recording starts with it.", "cancel")
    if robot.level != OK:
        return Prompt("warn", "Holding", reason)
    hint = " Start an episode first, if it is to be recorded." if unrecorded else ""
    return Prompt("idle", "Holding", f"{hold} to move.{hint}")


def summary(
    setup: Setup, cache: TopicCache, actions: Actions, pictures: list[Row]
) -> dict[str, Any]:
    """Return the page's `status` message."""
    recorder = cache.status("recorder/status")
    counts = ("saved", "successes", "seconds", "episode_seconds")
    say = for_keys if _has_keys(setup) else str
    banner = prompt(setup, cache, actions.phase)
    return {
        "prompt": banner._replace(title=say(banner.title), detail=say(banner.detail))._asdict(),
        "moving": cache.value("robot/status", "mode") == "following",
        "gripper": _gripper(cache),
        "clock": _clock(setup, cache),
        "seat": cache.number("operator/status", "seat") or 0.0,
        "fine": cache.value("operator/status", "fine").lower() in ("true", "1"),
        "episode": cache.value("recorder/status", "episode"),
        "counts": {key: cache.number("recorder/status", key) or 0 for key in counts},
        "operator": recorder.values.get("operator", actions.operator)
        if recorder
        else actions.operator,
        "copilot": _copilot(setup, cache, actions),
        "health": [row._replace(text=say(row.text)) for row in health(setup, cache, pictures)],
        "notices": [(number, done, say(_sentence(text))) for number, done, text in actions.notices],
    }


def _has_keys(setup: Setup) -> bool:
    return setup.drives in ("keys", "deadman")


def _gripper(cache: TopicCache) -> dict[str, Any] | None:
    """Return what the gripper is told to be, and whether that waits for the deadman."""
    command, opening = (cache.values(f"{who}/gripper", "") for who in ("operator", "robot"))
    if not (command and opening):
        return None
    closed = command[0] < CLOSED_BELOW
    differs = opening[0] > OPEN_ABOVE if closed else opening[0] < OPEN_ABOVE < command[0]
    return {
        "closed": closed,
        "waits": differs and cache.value("robot/status", "mode") != "following",
    }


def _clock(setup: Setup, cache: TopicCache) -> dict[str, str] | None:
    """Return the simulator's time and limit, or its verdict."""
    if setup.sentence or (seconds := cache.number("sim/status", "seconds")) is None:
        return None
    if (outcome := cache.value("sim/status", "outcome")) in VERDICTS and not setup.play:
        tone = "moving" if outcome == "success" else "warn"
        return {"text": f"{VERDICTS[outcome]} after {seconds:.1f} s", "tone": tone}
    limit = "" if setup.play else f" of {setup.task.rules.time_limit:g}"
    return {"text": f"{int(seconds)}{limit} s", "tone": ""}


def _copilot(setup: Setup, cache: TopicCache, actions: Actions) -> dict[str, Any]:
    status, on, gain = (
        cache.status("copilot/status"),
        actions.copilot("enabled"),
        actions.copilot("gain"),
    )
    if not status:
        why = (
            "Not running: this is plain teleoperation" if setup.copilot else "None in this session"
        )
    elif not on:
        why = "Switched off"
    elif gain == 0:
        why = "Disengaged: the gain is 0"
    elif setup.shadow and status.text == "assisting":
        why = "Would correct your command"
    else:
        why = _DISENGAGED.get(status.text, f"Disengaged: {plain(status.text)}")
    acting = bool(status and on and gain and status.text == "assisting")
    fade = cache.value("copilot/status", "fade_reason")
    return {
        "heard": bool(status),
        "on": bool(on),
        "gain": gain or 0,
        "acting": acting,
        "why": why,
        "fade": fade[:1].upper() + fade[1:],
        "by_hand": cache.value("copilot/status", "fade") == "paused",
    }


def _sentence(text: str) -> str:
    text = plain(text).rstrip(".")
    is_name = not text.partition(" ")[0].rstrip(":").isalpha()  # a path or an episode's name
    return f"{text if is_name else text[:1].upper() + text[1:]}."
