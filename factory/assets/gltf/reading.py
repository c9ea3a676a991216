"""Walks a glTF file's scene, at rest or in the poses of an animation."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from framegate.factory.assets.affine import apply, compose, from_trs
from framegate.factory.assets.gltf import schema
from framegate.factory.assets.gltf.animation import Changes, sample
from framegate.factory.assets.gltf.document import Document, item
from framegate.factory.assets.gltf.materials import Materials
from framegate.factory.assets.gltf.primitives import (
    Primitive,
    count_triangles,
    placed,
    read_primitive,
    skinning,
)
from framegate.factory.assets.keypoints import Humanoid, face_on, find_humanoid, keypoints_of
from framegate.factory.assets.parts import Pose, check_triangles, matches, merged
from framegate.renderer.frame import Array

MAX_NODES = 50_000  # and as many primitives on them

_TRS = ("translation", "rotation", "scale")


def _parents(nodes: Sequence[schema.Node]) -> dict[int, int | None]:
    """Of every node, with parents before their children."""
    parent: dict[int, int] = {}
    for index, node in enumerate(nodes):
        for child in node.children:
            item(nodes, child, "node")
            if child in parent:
                raise ValueError(f"node {child} has two parents, but nodes must form trees")
            parent[child] = index
    order = [index for index in range(len(nodes)) if index not in parent]
    for index in order:  # which grows meanwhile
        order += nodes[index].children
    if len(order) < len(nodes):
        raise ValueError(f"node {min(parent.keys() - order)} lies on or under a cycle of nodes")
    return {index: parent.get(index) for index in order}


def _column_major(matrices: Array) -> Array:
    return matrices.reshape(-1, 4, 4).swapaxes(1, 2)[:, :3]


class GltfFile:
    def __init__(self, path: Path, omit: Sequence[str], texture_side: int) -> None:
        self._document = Document(path)
        gltf = self._gltf = self._document.gltf
        if len(gltf.nodes) > MAX_NODES:
            raise ValueError(f"it has over the limit of {MAX_NODES:,} nodes; join its meshes")
        self.node_names = [node.name or f"node_{n}" for n, node in enumerate(gltf.nodes)]
        self.animation_names = [a.name or f"animation_{n}" for n, a in enumerate(gltf.animations)]
        self._parents = _parents(gltf.nodes)
        self._drawn = self._read_meshes(self._shown(omit), Materials(self._document, texture_side))
        self._humanoid = self._find_humanoid()

    def _below(self, tops: set[int]) -> set[int]:
        """These nodes and their descendants."""
        found = set(tops)
        for index, parent in self._parents.items():
            if parent in found:
                found.add(index)
        return found

    def _shown(self, omit: Sequence[str]) -> dict[int, int]:
        """The mesh of each node that is drawn. A file with no scene shows all its nodes."""
        gltf = self._gltf
        roots = item(gltf.scenes, gltf.scene, "scene").nodes if gltf.scenes else self._parents
        hidden = {
            index
            for index, node in enumerate(gltf.nodes)
            if matches(self.node_names[index], omit)
            or (node.visibility and not node.visibility.visible)
        }
        shown = sorted(self._below(set(roots)) - self._below(hidden))
        meshes = {index: item(gltf.nodes, index, "node").mesh for index in shown}
        return {index: mesh for index, mesh in meshes.items() if mesh is not None}

    def _copies(self, node: schema.Node) -> int:
        if node.instancing is None:
            return 1
        first = next(iter(node.instancing.attributes.values()))
        return item(self._gltf.accessors, first, "accessor").count

    def _read_meshes(
        self, shown: dict[int, int], materials: Materials
    ) -> list[tuple[int, Primitive]]:
        """Each primitive that is drawn, with its node."""
        gltf, triangles = self._gltf, 0
        meshes = {mesh: item(gltf.meshes, mesh, "mesh").primitives for mesh in shown.values()}
        if sum(len(meshes[mesh]) for mesh in shown.values()) > MAX_NODES:
            raise ValueError(f"it has over the limit of {MAX_NODES:,} primitives; join its meshes")
        for index, mesh in shown.items():
            each = sum(count_triangles(gltf, primitive) for primitive in meshes[mesh])
            triangles += each * max(self._copies(gltf.nodes[index]), 1)
        check_triangles(triangles)
        read = {
            mesh: [
                read_primitive(self._document, primitive, materials)
                for primitive in primitives
                if count_triangles(gltf, primitive)
            ]
            for mesh, primitives in meshes.items()
        }
        return [(index, primitive) for index, mesh in shown.items() for primitive in read[mesh]]

    def _scene_from_nodes(self, changes: Changes) -> Array:
        nodes = self._gltf.nodes
        matrices = np.zeros((len(nodes), 3, 4))
        for index, parent in self._parents.items():
            node = nodes[index]
            if node.matrix and not any((index, path) in changes for path in _TRS):
                own = _column_major(np.array(node.matrix))[0]
            else:
                own = from_trs(*(np.array(changes.get((index, p), getattr(node, p))) for p in _TRS))
            matrices[index] = own if parent is None else compose(matrices[parent], own)
        return matrices

    def _skin(self, index: int, primitive: Primitive) -> schema.Skin | None:
        number = self._gltf.nodes[index].skin
        if number is None or not primitive.joints.size:
            return None
        skin = item(self._gltf.skins, number, "skin")
        item(self._gltf.nodes, max(skin.joints), "node")
        return skin

    def _matrices(self, index: int, primitive: Primitive, scene_from_nodes: Array) -> Array:
        """From the mesh to the scene. A skinned mesh follows its joints, and not its own node."""
        read, node = self._document.accessor, self._gltf.nodes[index]
        if skin := self._skin(index, primitive):
            joints = scene_from_nodes[skin.joints]
            if (bound := skin.inverse_bind_matrices) is not None:
                bind = read(bound, "inverseBindMatrices", "MAT4", count=len(joints))
                joints = compose(joints, _column_major(bind))
            return skinning(primitive, joints)[None]
        if node.instancing is None:
            return scene_from_nodes[index : index + 1, None]
        given, count = node.instancing.attributes, self._copies(node)
        trs = (
            read(given[path.upper()], f"an instance's {path}", kind, count=count)
            if path.upper() in given
            else np.tile(schema.Node.model_fields[path].default, (count, 1))
            for path, kind in zip(_TRS, ("VEC3", "VEC4", "VEC3"), strict=True)
        )
        return compose(scene_from_nodes[index], from_trs(*trs))[:, None]

    def _find_humanoid(self) -> tuple[Humanoid, Array] | None:
        """Its joints, and its face."""
        skins = [self._skin(*drawn) for drawn in self._drawn]
        joints = {joint for skin in skins if skin for joint in skin.joints}
        if not joints:
            return None
        rest = self._scene_from_nodes({})
        humanoid = find_humanoid(
            {n: self.node_names[n] for n in self._parents if n in joints}, rest
        )
        if humanoid is None:
            return None
        head, skinned, rigid = self._below({humanoid.head}), [], []
        for (index, primitive), skin in zip(self._drawn, skins, strict=True):
            points = apply(self._matrices(index, primitive, rest), primitive.vectors[0])
            if skin:
                on_head = np.isin(skin.joints, list(head))[primitive.joints]
                skinned += [*points[0, (primitive.weights * on_head).max(axis=1) >= 0.5]]
            elif index in head:  # a hat, unless the head itself is a rigid mesh
                rigid += [*points.reshape(-1, 3)]
        head_points = np.array(skinned or rigid or [rest[humanoid.head, :, 3]])
        return humanoid, face_on(humanoid, rest, head_points)

    def _pose(self, changes: Changes) -> Pose:
        scene_from_nodes, parts = self._scene_from_nodes(changes), []
        for index, primitive in self._drawn:
            node = self._gltf.nodes[index]
            weights = np.array(node.weights or self._gltf.meshes[node.mesh or 0].weights)
            matrices = self._matrices(index, primitive, scene_from_nodes)
            if len(matrices):
                parts.append(placed(primitive, matrices, changes.get((index, "weights"), weights)))
        keypoints = keypoints_of(*self._humanoid, scene_from_nodes) if self._humanoid else None
        return Pose(merged(parts), keypoints)

    def rest(self) -> Pose:
        return self._pose({})

    def animations(self, patterns: Sequence[str]) -> list[schema.Animation]:
        named = zip(self.animation_names, self._gltf.animations, strict=True)
        return [animation for name, animation in named if matches(name, patterns)]

    def poses(self, animation: schema.Animation, count: int) -> Iterator[Pose]:
        return map(self._pose, sample(self._document, animation, count))
