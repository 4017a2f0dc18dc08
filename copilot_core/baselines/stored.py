"""The file of a bundle that was tuned and not trained, and opening the copilot that it sets."""

import hashlib
from pathlib import Path

from copilot_core.baselines import guided, virtual_fixture
from copilot_core.diffusion.policy import Policy
from copilot_core.errors import UserError
from copilot_core.files.config import Config, load_config
from copilot_core.files.size_limits import JSON_BYTES, read_up_to
from copilot_core.policy_step import Assistant, PolicySpec

TUNED, GUIDED_POLICY = "tuned.json", "policy"


class Tuned(Config):
    """What the bundle's hash is of."""

    version: int = 1
    values: dict[str, float]
    denoiser_sha256: str = ""  # of the policy that a guided copilot guides


def open_tuned(kind: str, folder: Path, sha256: str, spec: PolicySpec) -> Assistant:
    """Return the policy step of a bundle of the kind `fixture` or `guided`."""
    file = folder / TUNED
    damaged = UserError(f"{file} is missing or damaged: copy the bundle again.")
    if not file.is_file() or hashlib.sha256(read_up_to(file, JSON_BYTES)).hexdigest() != sha256:
        raise damaged
    tuned = load_config(Tuned, file)
    ranges = (virtual_fixture if kind == "fixture" else guided).RANGES
    if {*tuned.values, *ranges._field_defaults} != set(ranges._fields):
        raise damaged
    if kind == "fixture":
        return virtual_fixture.VirtualFixture(virtual_fixture.Rule(**tuned.values), spec)
    policy = Policy(folder / GUIDED_POLICY)
    if policy.manifest.denoiser_sha256 != tuned.denoiser_sha256:
        raise UserError(f"{policy.folder} is not this copilot's policy: copy the bundle again.")
    return guided.Guided(policy, guided.Guidance(**tuned.values), spec)
