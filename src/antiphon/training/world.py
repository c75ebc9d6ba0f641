"""The processes of a run: one, or those that `torchrun` started."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import torch
from torch import Tensor, nn
from torch import distributed as dist

from antiphon.layers.hardware import best_device


@dataclass(frozen=True)
class World:
    rank: int
    size: int
    device: torch.device

    @property
    def leads(self) -> bool:
        """Only the leader writes anything but its own part of a checkpoint."""
        return self.rank == 0

    def share(self, count: int) -> range:
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def total(self, values: Tensor) -> Tensor:
        if self.size > 1:
            dist.all_reduce(values)
        return values

    def wait(self) -> None:
        if self.size > 1:
            dist.barrier()

    @contextmanager
    def leader_first(self) -> Iterator[None]:
        """The others enter once the leader has left, and so find its files in place."""
        if not self.leads:
            self.wait()
        yield
        if self.leads:
            self.wait()

    def spread(self, module: nn.Module, blocks: list[nn.Module], sharded: bool) -> nn.Module:
        """The module to call: under FSDP2 if `sharded`, else under DDP."""
        if self.size == 1:
            return module.to(self.device)
        if not sharded:
            return nn.parallel.DistributedDataParallel(module.to(self.device))
        from torch.distributed.fsdp import fully_shard

        mesh = dist.init_device_mesh(self.device.type, (self.size,))
        for part in (*blocks, module):  # each moves to the device as it is cut up
            # Gloo cannot average, only add.
            fully_shard(part, mesh=mesh).set_force_sum_reduction_for_comms(True)
        return module


def without_sync(module: Any) -> AbstractContextManager[Any]:
    """For all but the last piece of an accumulated batch."""
    return module.no_sync() if hasattr(module, "no_sync") else nullcontext()


@contextmanager
def join_world() -> Iterator[World]:
    size, device = int(os.environ.get("WORLD_SIZE", 1)), best_device()
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    if size == 1:
        yield World(0, 1, device)
        return
    # The others may wait hours while the leader synthesises speech.
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    dist.init_process_group(backend, timeout=timedelta(hours=24))
    try:
        yield World(dist.get_rank(), size, device)
    finally:
        dist.destroy_process_group()
