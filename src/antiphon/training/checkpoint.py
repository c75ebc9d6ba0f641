"""Resume state. Its metadata is pickled, so only `train` reads it, from its own output folder."""

import json
import warnings
from dataclasses import asdict, dataclass
from pathlib import Path

from torch.distributed import checkpoint
from torch.distributed.checkpoint.api import CheckpointException

from antiphon.errors import OutputError, TrainingError, first_line
from antiphon.files import remove, write_text
from antiphon.training.learner import Learner

FORMAT_VERSION = 1
POSITION = "position.json"  # written last: a checkpoint without it is unfinished


@dataclass
class Position:
    step: int = 0
    best_loss: float | None = None
    stale_validations: int = 0
    format_version: int = FORMAT_VERSION


def save_checkpoint(folder: Path, learner: Learner, position: Position) -> None:
    """The one before is removed only when this one is whole."""
    target, world = folder / f"checkpoint-{position.step:08d}", learner.world
    if (target / POSITION).exists():
        return
    with world.leader_first():
        if world.leads:
            remove(target)
    try:
        with warnings.catch_warnings(action="ignore"):
            checkpoint.save(learner.resume_state(), checkpoint_id=target, no_dist=world.size == 1)
    except (CheckpointException, OSError) as error:
        remove(target)
        raise OutputError(f"{target}: cannot write: {_cause(error)}") from error
    if world.leads:
        write_text(target / POSITION, json.dumps(asdict(position)))
        remove_checkpoints(folder, spare=target)
    world.wait()


def remove_checkpoints(folder: Path, spare: Path | None = None) -> None:
    for old in folder.glob("checkpoint-*"):
        if old != spare:
            remove(old / POSITION)
            remove(old)


def load_checkpoint(folder: Path, learner: Learner) -> Position:
    """Restore the latest whole checkpoint, if there is one."""
    latest = max(folder.glob(f"checkpoint-*/{POSITION}"), default=None)
    if latest is None:
        return Position()
    try:
        position = Position(**json.loads(latest.read_bytes()))
        if position.format_version > FORMAT_VERSION:
            raise TrainingError(f"{latest.parent}: from a later release; upgrade Antiphon")
        state = learner.resume_state()
        with warnings.catch_warnings(action="ignore"):
            checkpoint.load(state, checkpoint_id=latest.parent, no_dist=learner.world.size == 1)
    except (CheckpointException, OSError, ValueError, TypeError) as error:
        raise TrainingError(
            f"{latest.parent}: damaged ({_cause(error)}); delete it to start the stage again"
        ) from error
    learner.restore(state)
    return position


def _cause(error: BaseException) -> str:
    if isinstance(error, CheckpointException):
        error = next(iter(error.failures.values()))[0]
    return first_line(error.__context__ if isinstance(error.__context__, OSError) else error)
