"""Bags in, one dataset out: whole or not at all, and in memory that does not grow with it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from tqdm import tqdm

from copilot_core.errors import UserError, suggest
from copilot_core.files.outputs import require_unused, scratch_folder, whole_folder
from copilot_data.bags.bag import Bag
from copilot_data.bags.streams import read_contents
from copilot_data.episodes.check import together
from copilot_data.export import FORMATS
from copilot_data.export.agreement import Features, agree, conform
from copilot_data.export.cameras import EpisodeFrames
from copilot_data.export.drafts import Drafter, Options, unpack
from copilot_data.export.model import Layout, Take, Writer
from copilot_data.export.spool import Spool

_HDF5_SUFFIXES = (".hdf5", ".h5")


@dataclass(frozen=True)
class Exported:
    """What was written."""

    episodes: int
    steps: int
    description: dict[str, Any]  # rate, conventions and features, as the dataset holds them
    notes: dict[str, list[str]]  # each sentence, and the bags that it is true of


def export(bags: Sequence[Bag], out: Path, kind: str, options: Options) -> Exported:
    """Write the bags as a dataset in one of `FORMATS`.

    Every bag is read and checked before the first image is encoded.
    """
    if kind not in FORMATS:
        raise UserError(f"there is no format {kind}. {suggest(kind, FORMATS)}")
    module = import_module(f"copilot_data.export.formats.{kind}")
    with _destination(out, kind) as folder, Spool(folder) as spool:
        plan = _Plan(bags, options, spool)
        layout, steps = plan.layout(out), 0
        layout = replace(layout, name=options.name or layout.name)
        writer: Writer = module.Writer(folder, layout)
        with closing(writer):
            for index, (bag, own) in enumerate(_progress(plan.episodes, "writing")):
                columns, frame_indexes, facts = unpack(spool[index])
                with Spool(folder) as frames:
                    episode_frames = EpisodeFrames(bag, frame_indexes, columns, frames)
                    writer.add(
                        Take(facts, conform(columns, own, layout.features), episode_frames.pictures)
                    )
                steps += len(columns["action"])
            description = writer.finish()
    return Exported(len(plan.episodes), steps, description, dict(plan.notes))


class _Plan:
    """The first pass. The drafts go into the spool, in the order of `episodes`."""

    def __init__(self, bags: Sequence[Bag], options: Options, spool: Spool) -> None:
        self.episodes: list[tuple[Bag, Features]] = []
        self.notes: defaultdict[str, list[str]] = defaultdict(list)
        self._rate = options.rate
        self._variants: dict[Features, Path] = {}
        self._frames: defaultdict[str, set[str]] = defaultdict(set)
        self._robots: set[str] = set()
        options = replace(options, topic_map=together(bags, options.topic_map))
        drafter, shared = Drafter(options), dict[Features, Features]()
        root = os.path.commonpath([bag.path.absolute().parent for bag in bags])
        for bag in _progress(bags, "reading"):
            name = bag.path.absolute().relative_to(root).as_posix()
            if (draft := drafter.draft(read_contents(bag), name)) is None:
                self.notes["left out, since the arm was driven for under two steps"].append(name)
                continue
            spool.add(draft.pack())
            features = tuple(draft.table.features)
            self._variants.setdefault(features, bag.path)
            self.episodes.append((bag, shared.setdefault(features, features)))  # one copy of each
            self._robots.add(str(draft.facts["robot"]))
            for feature, frame in draft.table.frames.items():
                self._frames[feature].add(frame)
            for note in draft.table.notes:
                self.notes[note].append(name)
        if not self.episodes:
            raise UserError(
                f"in no bag was the arm driven for two steps at {options.rate} Hz: look at them "
                "with `teleop-copilot inspect`."
            )
        drafter.omissions.require_known()

    def layout(self, out: Path) -> Layout:
        """Return what the episodes share, or refuse if they differ."""
        features, extras = agree(self._variants)
        if extras:
            self.notes[f"left out {', '.join(extras)}, which only some bags have"] = []
        frames = {name: sorted(found) for name, found in self._frames.items()}
        if len(found := frames.get("action", [])) > 1:
            self.notes[f"each robot's poses are in its own frame: {', '.join(found)}"] = []
        # TensorFlow Datasets finds a dataset by name in NAME/VERSION.
        out = out.resolve()
        versioned = re.fullmatch(r"\d+\.\d+\.\d+", out.name, re.ASCII)
        name, version = (out.parent.name, out.name) if versioned else (out.stem, "1.0.0")
        robots = tuple(sorted(self._robots - {""}))
        return Layout(name, version, self._rate, features, frames, robots)


@contextmanager
def _destination(out: Path, kind: str) -> Iterator[Path]:
    """Yield a scratch folder. It becomes `out`, or its one file does if `out` names such a file."""
    if kind != "hdf5" or out.suffix.lower() not in _HDF5_SUFFIXES or out.is_dir():
        with whole_folder(out) as folder:
            yield folder
        return
    require_unused(out)
    with scratch_folder(out) as scratch:
        yield scratch
        (file,) = scratch.iterdir()
        require_unused(out)
        file.rename(out)


def _progress(items: Sequence[Any], doing: str) -> Any:
    return tqdm(items, doing, unit="bag", leave=False, disable=None, delay=1)
