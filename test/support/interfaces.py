"""Builds the few vendor interfaces that we use, which ROS's wheels lack, with rosidl and gcc.

They have the vendors' names and fields, so the real rclpy sends them as it would theirs.
"""

import fcntl
import hashlib
import json
import os
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path

import numpy as np

_DONE = "bool success; string error"
_GRIPPER = "float64 position; float64 effort; bool stalled; bool reached_goal"
_THRESHOLDS = "; ".join(
    f"float64[{size}] {side}_{what}_thresholds_nominal"
    for what, size in (("torque", 7), ("force", 6))
    for side in ("lower", "upper")
)
DEFINITIONS = {
    "control_msgs": {
        "msg/GripperCommand": "float64 position; float64 max_effort",
        "action/GripperCommand": f"GripperCommand command | {_GRIPPER} | {_GRIPPER}",
    },
    "franka_msgs": {
        "msg/GraspEpsilon": "float64 inner 0.005; float64 outer 0.005",
        "action/ErrorRecovery": "| |",
        "action/Move": f"float64 width; float64 speed | {_DONE} | float64 current_width",
        "action/Grasp": "float64 width; GraspEpsilon epsilon; float64 speed; float64 force"
        f" | {_DONE} | float64 current_width",
        "srv/SetLoad": f"float64 mass; float64[3] center_of_mass; float64[9] load_inertia"
        f" | {_DONE}",
        "srv/SetTCPFrame": f"float64[16] transformation | {_DONE}",
        "srv/SetStiffnessFrame": f"float64[16] transformation | {_DONE}",
        "srv/SetForceTorqueCollisionBehavior": f"{_THRESHOLDS} | {_DONE}",
    },
    "controller_manager_msgs": {
        "srv/SwitchController": "string[] activate_controllers; string[] deactivate_controllers;"
        " int32 strictness; bool activate_asap; builtin_interfaces/Duration timeout"
        " | bool ok; string message",
        "srv/SetHardwareComponentState": "string name; lifecycle_msgs/State target_state"
        " | bool ok; lifecycle_msgs/State state",
        "msg/ChainConnection": "string name; string[] reference_interfaces",
        "msg/ControllerState": "string name; string state; string type; bool is_async;"
        " uint16 update_rate; string[] claimed_interfaces; string[] required_command_interfaces;"
        " string[] required_state_interfaces; bool is_chainable; bool is_chained;"
        " string[] exported_state_interfaces; string[] reference_interfaces;"
        " ChainConnection[] chain_connections",
        "srv/ListControllers": "| ControllerState[] controller",
    },
    "xarm_msgs": {
        "msg/RobotMsg": "std_msgs/Header header; int16 state; int16 mode; int16 cmdnum;"
        " int16 mt_brake; int16 mt_able; int16 err; int16 warn; float32[] angle; float32[6] pose;"
        " float32[6] offset",
        "srv/Call": "| int32 ret; string message",
        "srv/SetInt16": "int16 data | int16 ret; string message",
        "srv/SetInt16ById": "int16 id; int16 data | int16 ret; string message",
    },
}
_PREFIX = Path(sys.prefix)
_USES = (
    "action_msgs",
    "builtin_interfaces",
    "service_msgs",
    "unique_identifier_msgs",
    "lifecycle_msgs",
    "std_msgs",
)
_SUPPORTS = ["rosidl_typesupport_fastrtps_c", "rosidl_typesupport_introspection_c"]
_GENERATORS = {
    "rosidl_generator_c": ("generate_c",),
    "rosidl_typesupport_fastrtps_c": ("generate_typesupport_fastrtps_c",),
    "rosidl_typesupport_introspection_c": ("generate_c",),
    "rosidl_typesupport_c": ("generate_c", _SUPPORTS),
    "rosidl_generator_py": ("generate_py", ["rosidl_typesupport_c"]),
}


def with_interfaces(cache):
    """Return the environment for a process that has the interfaces. `cache` keeps the build."""
    folder = Path(cache) / hashlib.sha256(repr((DEFINITIONS, sys.prefix)).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for package, definitions in DEFINITIONS.items():
            if not (folder / "lib" / f"lib{package}.so").exists():
                _compile(package, folder, _generate(package, definitions, folder))
    added = {"PYTHONPATH": folder / "python", "LD_LIBRARY_PATH": folder / "lib"}
    return os.environ | {
        key: os.pathsep.join(filter(None, [str(path), os.environ.get(key)]))
        for key, path in added.items()
    }


def _generate(package, definitions, folder):
    from rosidl_adapter import convert_to_idl

    work = folder / "work" / package
    for name, text in definitions.items():
        path = Path(f"{name}.{name.partition('/')[0]}")
        (work / path).parent.mkdir(parents=True, exist_ok=True)
        lines = text.replace("|", ";---;").split(";")
        (work / path).write_text("\n".join(line.strip() for line in lines))
        convert_to_idl(work, package, path, work)
    common = {
        "package_name": package,
        "idl_tuples": [f"{work}:{name}.idl" for name in definitions],
        "target_dependencies": [],
        "include_paths": [f"{used}:{_PREFIX / 'share' / used}" for used in _USES],
        "type_description_tuples": [f"{name}.idl:{work / name}.json" for name in definitions],
    }

    def generate(generator, out, function, *arguments):
        templates = _PREFIX / "share" / generator / "resource"
        settings = work / f"{generator}.json"
        settings.write_text(
            json.dumps(common | {"output_dir": str(out), "template_dir": str(templates)})
        )
        getattr(import_module(generator), function)(str(settings), *arguments)
        for template in templates.glob("*visibility_control.h.in"):
            text = template.read_text().replace("@PROJECT_NAME_UPPER@", package.upper())
            (out / "msg").mkdir(exist_ok=True)
            (out / "msg" / template.stem).write_text(text.replace("@PROJECT_NAME@", package))

    generate("rosidl_generator_type_description", work, "generate_type_hash")
    outputs = {name: folder / name / package for name in _GENERATORS}
    outputs["rosidl_generator_py"] = folder / "python" / package
    for generator, call in _GENERATORS.items():
        generate(generator, outputs[generator], *call)
    (folder / "python" / package / "__init__.py").touch()
    return outputs.values()


def _compile(package, folder, outputs):
    """Make one library, under each name by which rclpy and the middleware look for a part of it."""
    together = folder / "work" / f"{package}.cpp"  # As one file, the slow headers are read once.
    parts = [path for out in outputs for path in out.rglob("*.cpp")]
    together.write_text("".join(f'#include "{path}"\n' for path in parts))
    sources = [together, *(path for out in outputs for path in out.rglob("*.c"))]
    includes = [out.parent for out in outputs] + [_PREFIX / "include", np.get_include()]
    includes += [sysconfig.get_path("include"), *(_PREFIX / "include").glob("[!p]*")]
    kinds = ("rosidl_generator_c", "rosidl_generator_py", "rosidl_typesupport_c", *_SUPPORTS)
    linked = [f"{used}__{kind}" for used in _USES for kind in kinds]
    linked += ["rosidl_runtime_c", "rosidl_typesupport_c", "rosidl_typesupport_fastrtps_cpp"]
    linked += [*_SUPPORTS, "fastcdr", "rcutils", "stdc++"]
    library = folder / "lib" / f"lib{package}.so"
    library.parent.mkdir(exist_ok=True)
    command = ["gcc", "-shared", "-fPIC", "-w", "-o", library, *sources, f"-L{_PREFIX / 'lib'}"]
    command += [f"-I{path}" for path in includes] + [f"-l{name}" for name in linked]
    subprocess.run(command, check=True)
    for support in _SUPPORTS:
        library.with_name(f"lib{package}__{support}.so").symlink_to(library)
    (folder / "python" / package / f"{package}_s__rosidl_typesupport_c.so").symlink_to(library)
