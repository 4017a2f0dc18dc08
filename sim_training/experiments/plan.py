"""The stages that make one task's pilots and copilots, and what each waits for."""

from sim_training.experiments import copilots, pilots
from sim_training.experiments.stages import Stage
from sim_training.experiments.task_folder import TaskFolder


def for_copilot(lab: TaskFolder, name: str) -> list[Stage]:
    """Return the stage that makes a copilot; for `none` and `shipped`, no stage."""
    out = f"copilots/{name}"
    if name in ("none", "shipped"):
        return []
    if name in copilots.SCRIPTED:
        return [lab.stage(out, copilots.tune_fixture, name)]
    if (policy := name.removeprefix("gd_")) != name:
        return [lab.stage(out, copilots.tune_guided, policy, needs=for_pilot(lab, policy))]
    needs = [lab.stage(pilots.SURROGATE, pilots.fit_surrogate, needs=for_pilot(lab, "replay"))]
    needs += for_pilot(lab, "bc") if name == "residual_bc" else []
    return [lab.stage(out, copilots.train_copilot, name, needs=needs)]


def for_pilot(lab: TaskFolder, name: str) -> list[Stage]:
    """Return the stage that makes a pilot; for `held_out`, no stage."""
    if name == "held_out":
        return []
    if name == "replay":
        return [lab.stage(pilots.BAGS, pilots.record)]
    if name == "knn":
        return for_copilot(lab, "ours")
    policy, source = ("bc", "replay") if name == "bc" else ("expert", "knn")
    return [lab.stage(f"policies/{policy}", pilots.clone, policy, needs=for_pilot(lab, source))]
