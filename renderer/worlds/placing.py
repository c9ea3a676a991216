"""Turns the proposals that had room into instances."""

from framegate.renderer.frame import Array
from framegate.renderer.numeric.jit import kernel
from framegate.renderer.numeric.vectors import affine, store_affine
from framegate.renderer.worlds.layout import Layout


@kernel
def place(layout: Layout, count: int, is_countable: Array) -> int:
    """Add instances after the first `count`, and return how many there then are."""
    meshes, next_id = layout.meshes, 1
    for row in layout.placed[: layout.progress[0]["placed"]]:
        proposal = layout.proposals[row]
        first = proposal["mesh"]
        for mesh in range(first, first + 1 + meshes[first]["has_next_part"]):
            instance, count = layout.instances[count], count + 1
            instance["mesh"], instance["owner"] = mesh, row + 1
            store_affine(instance["world_from_mesh"], affine(proposal["world_from_mesh"]))
            if is_countable[meshes[mesh]["label"]]:
                instance["instance"], next_id = next_id, next_id + 1
    return count
