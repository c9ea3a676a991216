"""One of two distributed ranks: prints the frames that its forked or spawned workers give."""

import sys

import torch
from toy_runs import TOY

from framegate.factory import stream
from framegate.factory.training.datasets import detection

if __name__ == "__main__":
    dataset = detection(stream(TOY, frames=130, renderer="toys:Toy"))
    rank = int(sys.argv[2])
    torch.distributed.init_process_group("gloo", f"file://{sys.argv[1]}", rank=rank, world_size=2)
    workers = {"num_workers": 1, "multiprocessing_context": "spawn"} if rank else {"num_workers": 2}
    loader = torch.utils.data.DataLoader(dataset, None, **workers)
    print(*(target["image_id"] for _, target in loader))
    torch.distributed.barrier()
