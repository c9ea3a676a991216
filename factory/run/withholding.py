"""Takes out of a staged batch the frames whose image another split already has.

A sensor without noise can make one image from two scenes. The first frame to have it keeps it.
"""

import numpy as np

from framegate.factory.store.batches import MANIFEST, Batch
from framegate.factory.store.columns import schema_of, to_arrow, to_numpy
from framegate.factory.store.files import checksum, sync
from framegate.factory.store.locations import copy_file, names_in
from framegate.factory.store.parquet import FrameFile, frame_writer, write_manifest
from framegate.gate.provenance.audits import Integrity
from framegate.gate.verdict import Verdict
from framegate.renderer.frame import Array


def withhold(batch: Batch, verdict: Verdict) -> Verdict:
    """Take out the frames that its verdict lists. What is left is read back and hashed again."""
    whole = batch.manifest()
    crossing = np.isin(whole.frame, verdict.to_withhold)
    rows, results = whole.take(~crossing), verdict.results
    for code in np.unique(whole.split[crossing]).tolist():
        split, kept = batch.splits[code], rows.take(rows.split == code)
        if not len(kept):
            batch.path_of(split).unlink()
            continue
        _keep_only(batch, split, kept.frame)
        integrity = Integrity(kept)
        for stack in batch.stacks(rows, split):
            integrity.add(stack)
        if (audit := integrity.finish()).status == "fail":
            results = [audit if result.clause == audit.clause else result for result in results]
    write_manifest(batch.folder / MANIFEST, rows, batch.splits)
    paths = [batch.folder / name for name in names_in(batch.folder)]
    for path in paths:
        sync(path)
    changes = {
        "splits": rows.counts(batch.splits),
        "withheld": int(crossing.sum()),
        "to_withhold": [],
        "digest": rows.digest(),
        "files": {path.name: checksum(path) for path in paths},
    }
    return verdict.with_results(results).model_copy(update=changes)


def _keep_only(batch: Batch, split: str, frames: Array) -> None:
    """No pixel is encoded again."""
    path, aside = batch.path_of(split), batch.folder / f"{split}.whole"
    copy_file(path, aside)
    whole = FrameFile(aside, batch.spec)
    with frame_writer(path, schema_of(batch.spec)) as writer:
        for group in map(whole.group, range(len(whole.starts) - 1)):
            if (kept := np.isin(to_numpy(group["frame"]), frames)).any():
                writer.write_batch(group.filter(to_arrow(kept)))
    whole.path.unlink()
