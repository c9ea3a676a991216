"""Which share of a stream is this process's. It asks PyTorch only if the caller has loaded that."""

import os
import sys
from typing import NamedTuple


class Shard(NamedTuple):
    """Of every `total` batches, it has the one at `place`."""

    place: int
    total: int


def distributed_rank() -> Shard | None:
    """In torch.distributed's default group, if there is one in this process."""
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return Shard(distributed.get_rank(), distributed.get_world_size())
    return None


def own_shard(rank: Shard | None) -> Shard:
    """A rank's batches are dealt again among its DataLoader's workers, however many it has."""
    rank = rank or distributed_rank() or _launched_rank()
    data = sys.modules.get("torch.utils.data")
    if worker := data and data.get_worker_info():
        return Shard(rank.place + rank.total * worker.id, rank.total * worker.num_workers)
    return rank


def _launched_rank() -> Shard:
    """As torchrun and its like give it."""
    if "RANK" in os.environ and "WORLD_SIZE" in os.environ:
        return Shard(int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
    return Shard(0, 1)
