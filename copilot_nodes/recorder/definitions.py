"""The class and the definition of any message type that is installed."""

import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory

_DIVIDER = "=" * 80
_BASIC = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}


def find_class(kind: str) -> Any:
    """Return the class of a type such as `tf2_msgs/msg/TFMessage`, or None if there is none."""
    with suppress(ImportError, AttributeError, ValueError):
        package, family, name = kind.split("/")
        # An action's feedback and a service's event lie in the module of what they belong to.
        owner = getattr(import_module(f"{package}.{family}"), name.partition("_")[0])
        return getattr(sys.modules[owner.__module__], name)
    return None


def definition(kind: str) -> str:
    """Return a type's .msg text and those of the types within it, joined as rosbag2 does."""
    kinds = [kind]
    parts: list[str] = []
    for each in kinds:  # which grows
        message = find_class(each)
        fields = dict(zip(message.get_fields_and_field_types(), message.SLOT_TYPES, strict=True))
        heading = f"{_DIVIDER}\nMSG: {each.replace('/msg/', '/')}\n" if parts else ""
        parts.append(heading + (_installed_text(each) or _described(fields)).rstrip() + "\n")
        for slot in fields.values():
            inner = getattr(slot, "value_type", slot)
            if hasattr(inner, "namespaces") and _full_name(inner) not in kinds:
                kinds.append(_full_name(inner))
    return "".join(parts)


def _installed_text(kind: str) -> str:
    package, _, name = kind.partition("/")
    with suppress(LookupError, OSError, ValueError):
        return Path(get_package_share_directory(package), f"{name}.msg").read_text("utf-8")
    return ""


def _described(fields: dict[str, Any]) -> str:
    """Return the text for a type that has no .msg file, as one that was written in IDL."""
    return "\n".join(f"{_spelt(slot)} {name}" for name, slot in fields.items())


def _spelt(slot: Any) -> str:
    bound = f"<={slot.maximum_size}" if hasattr(slot, "maximum_size") else ""
    if hasattr(slot, "value_type"):
        return f"{_spelt(slot.value_type)}[{getattr(slot, 'size', bound)}]"
    if hasattr(slot, "namespaces"):
        return _full_name(slot).replace("/msg/", "/")
    if hasattr(slot, "typename"):
        return _BASIC.get(slot.typename, slot.typename)
    return ("wstring" if "WString" in type(slot).__name__ else "string") + bound


def _full_name(slot: Any) -> str:
    return "/".join([*slot.namespaces, slot.name])
