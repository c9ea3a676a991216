"""Writes small glTF files, and looks at what is imported from them."""

import base64
import io
import json
import struct
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from framegate.factory.assets.variants import import_asset
from framegate.renderer.spec.assets import Asset

# A unit square that faces +z, with its image upright.
SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], float)
UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], float)
HALVES = [(0, 1, 2), (0, 2, 3)]
RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8).repeat(32, 0).repeat(32, 1)
REPEAT, CLAMP, MIRROR = 10497, 33071, 33648

_KINDS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def encoded(image, kind="PNG", **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    image.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def about(axis, degrees):
    """A quaternion."""
    half = np.radians(degrees) / 2
    return [*(np.eye(3)["xyz".index(axis)] * np.sin(half)), np.cos(half)]


class Gltf:
    def __init__(self):
        self.json, self.data = {"asset": {"version": "2.0"}}, b""

    def add(self, kind, **fields):
        self.json.setdefault(kind, []).append(fields)
        return len(self.json[kind]) - 1

    def view(self, data, **more):
        start, self.data = len(self.data), self.data + data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(data), **more)

    def accessor(self, values, kind="f4", **more):
        values = np.asarray(values, kind).reshape(len(values), -1)
        if kind == "f4":
            more |= {"min": values.min(axis=0).tolist(), "max": values.max(axis=0).tolist()}
        shape = {"count": len(values), "type": _TYPES[values.shape[1]]}
        view = self.view(values.tobytes())
        return self.add("accessors", bufferView=view, componentType=_KINDS[kind], **shape, **more)

    def texture(self, image, **sampler):
        data = image if isinstance(image, bytes) else encoded(image)
        source = self.add("images", bufferView=self.view(data), mimeType="image/png")
        sampler = self.add("samplers", **{"magFilter": 9729, "minFilter": 9729} | sampler)
        return {"index": self.add("textures", source=source, sampler=sampler)}

    def material(self, texture=None, colour=(1, 1, 1, 1), **more):
        pbr = {"baseColorFactor": colour, "metallicFactor": 0}
        pbr |= {"baseColorTexture": texture} if texture else {}
        return self.add("materials", pbrMetallicRoughness=pbr | more.pop("pbr", {}), **more)

    def mesh(self, positions=SQUARE, faces=HALVES, primitive=None, material=None, **attributes):
        """An attribute is an array, or an accessor's number."""
        given = {"POSITION": positions} | attributes
        primitive = {
            "attributes": {
                k: v if isinstance(v, int) else self.accessor(v) for k, v in given.items()
            },
            **({} if faces is None else {"indices": self.accessor(np.ravel(faces), "u4")}),
            **({} if material is None else {"material": material}),
            **(primitive or {}),
        }
        return self.add("meshes", primitives=[primitive])

    def card(self, material=None, uvs=UVS, node=None, **more):
        mesh = self.mesh(material=material, TEXCOORD_0=uvs, **more)
        self.add("nodes", mesh=mesh, **(node or {}))
        return self

    def animation(self, name, node, path, times, values, interpolation="LINEAR"):
        sampler = {"input": self.accessor(times), "output": self.accessor(values)}
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        samplers = [sampler | {"interpolation": interpolation}]
        self.add("animations", name=name, channels=[channel], samplers=samplers)

    def save(self, path):
        """Every node with no parent is in the scene, unless there are scenes already."""
        nodes = self.json.get("nodes", [])
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [n for n in range(len(nodes)) if n not in children]
        whole = {
            "scene": 0,
            "scenes": [{"nodes": roots}],
            "buffers": [{"byteLength": len(self.data)}],
        }
        whole |= self.json
        if path.suffix == ".gltf":
            payload = base64.b64encode(self.data).decode()
            whole["buffers"][0].setdefault("uri", f"data:application/octet-stream;base64,{payload}")
            path.write_text(json.dumps(whole))
            return path
        text = json.dumps(whole).encode()
        chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", self.data)]
        body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
        path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)
        return path


def grid(columns, rows):
    """Points over the unit square, and triangles that face +z."""
    y, x = np.mgrid[0 : 1 : (rows + 1) * 1j, 0 : 1 : (columns + 1) * 1j].reshape(2, -1)
    a = (np.arange(rows)[:, None] * (columns + 1) + np.arange(columns)).ravel()
    faces = np.column_stack([a, a + 1, a + columns + 2, a, a + columns + 2, a + columns + 1])
    return np.column_stack([x, y, 0 * x]), faces.reshape(-1, 3)


def scan(triangles):
    """A bumpy ball with a random colour at each vertex, and no normals."""
    side = round((triangles / 2) ** 0.5)
    points, faces = grid(side, side)
    east, north = 2 * np.pi * points[:, 0], np.pi * (0.98 * points[:, 1] - 0.49)
    radius = 1 + 0.05 * np.sin(7 * east) * np.sin(9 * north)
    ball = np.column_stack(
        [np.sin(east) * np.cos(north), np.sin(north), np.cos(east) * np.cos(north)]
    )
    gltf, colours = Gltf(), np.random.default_rng(0).random((len(points), 3))
    gltf.add("nodes", mesh=gltf.mesh(ball * radius[:, None], faces, COLOR_0=colours))
    return gltf


class Loaded:
    """An imported model, described in the file's axes, from the least corner of its box."""

    def __init__(self, path, **keys):
        size = {} if keys.keys() & {"length_m", "height_m"} else {"unit_m": 1}
        asset = Asset(file=str(path), label="car", **size | keys)
        self.model, self.textures = import_asset(asset, Path())
        self.meshes, self.materials = self.model.meshes, self.model.materials
        self.sizes = (self.meshes["high"] - self.meshes["low"])[:, [1, 2, 0]]

    def triangles(self, mesh=0, level=0):
        row = self.meshes[mesh]
        return self.model.triangles[row["first_triangle"][level] :][: row["triangle_count"][level]]

    def corners(self, field="position", mesh=0, level=0):
        first = self.meshes[mesh]["first_vertex"][level]
        values = self.model.vertices[first + self.triangles(mesh, level)["corners"]][field]
        values = values - (self.meshes[mesh]["low"] if field == "position" else 0.0)
        return values[..., [1, 2, 0]] if field in ("position", "normal") else values

    def areas(self, **which):
        """Vectors along each triangle's front."""
        a, b, c = self.corners(**which).swapaxes(0, 1)
        return np.cross(b - a, c - a) / 2

    def _hit(self, x, y):
        """The first triangle over a point, and its corners' weights there."""
        a, b, c = (self.corners()[..., :2] - (x, y)).swapaxes(0, 1)
        weights = np.column_stack(
            [p[:, 0] * q[:, 1] - p[:, 1] * q[:, 0] for p, q in [(b, c), (c, a), (a, b)]]
        )
        weights /= weights.sum(axis=1, keepdims=True)
        at = np.flatnonzero(weights.min(axis=1) > -1e-9)[0]
        return at, weights[at]

    def material(self, x, y):
        return self.materials[self.triangles()["material"][self._hit(x, y)[0]]]

    def texel(self, x, y, kind=None):
        """Of the base texture or of a map, from 0 to 1."""
        (at, weights), material = self._hit(x, y), self.material(x, y)
        uv, number = weights @ self.corners("uv")[at], material["texture"]
        if kind is not None:
            uv, number = material["map_from_uv"][kind] @ [*uv, 1], material["maps"][kind]
        if number < 0:
            return np.ones(4)
        image = self.textures[self.model.textures[number]] / 255
        where = uv[::-1, None] * len(image) - 0.5
        return np.ravel(
            [map_coordinates(b, where, order=1, mode="grid-wrap") for b in image.transpose(2, 0, 1)]
        )

    def colour(self, x, y):
        """The linear base colour."""
        at, weights = self._hit(x, y)
        vertex = weights @ (self.corners("colour")[at, :, :3] / 255) ** 2
        return self.material(x, y)["colour"] * vertex * self.texel(x, y)[:3] ** 2

    def quarters(self):
        """The colours of a unit card, in reading order, as bytes."""
        places = [(0.25, 0.75), (0.75, 0.75), (0.25, 0.25), (0.75, 0.25)]
        return [tuple(np.round(255 * self.colour(*place)).astype(int).tolist()) for place in places]


# Joints of a figure 1.8 high in a T pose: name, parent and place. It faces +z, so its left is +x.
_SPINE = [("hips", None, (0, 1, 0)), ("head", "hips", (0, 1.55, 0))]
_LIMBS = [
    ("shoulder", "hips", (0.2, 1.45, 0)),
    ("elbow", "shoulder", (0.5, 1.45, 0)),
    ("wrist", "elbow", (0.75, 1.45, 0)),
    ("hip", "hips", (0.1, 0.95, 0)),
    ("knee", "hip", (0.1, 0.5, 0)),
    ("ankle", "knee", (0.1, 0.1, 0)),
]
MIXAMO = (
    "mixamorig:Head mixamorig:{Side}Arm mixamorig:{Side}ForeArm mixamorig:{Side}Hand "
    "mixamorig:{Side}UpLeg mixamorig:{Side}Leg mixamorig:{Side}Foot"
)


def figure(names=MIXAMO):
    """A box on each joint, skinned to it. Returns the file, and each joint's node."""
    joints = {name: (parent, np.array(place)) for name, parent, place in _SPINE}
    called = {"hips": "Hips", "head": names.split()[0]}
    for side, sign in (("Left", 1), ("Right", -1)):
        for (name, parent, place), pattern in zip(_LIMBS, names.split()[1:], strict=True):
            parent = parent if parent == "hips" else side + parent
            joints[side + name] = parent, np.multiply(place, (sign, 1, 1))
            called[side + name] = pattern.format(Side=side, S=side[0], s=side[0].lower())
    gltf, nodes = Gltf(), {name: number for number, name in enumerate(joints)}
    for name, (parent, place) in joints.items():
        children = [nodes[child] for child, (above, _) in joints.items() if above == name]
        offset = place - (joints[parent][1] if parent else 0)
        more = {"children": children} if children else {}
        gltf.add("nodes", name=called[name], translation=offset.tolist(), **more)
    cube = np.indices((2, 2, 2)).reshape(3, -1).T * 0.2 - 0.1
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    places = np.array([place for _, place in joints.values()])
    middles = places + [(0, 0.15 * (name == "head"), 0) for name in joints]
    faces = np.array(quads)[:, HALVES].reshape(-1, 3) + 8 * np.arange(len(joints))[:, None, None]
    which = np.arange(len(joints)).repeat(8)[:, None] * [1, 0, 0, 0]
    mesh = gltf.mesh(
        (middles[:, None] + cube).reshape(-1, 3),
        faces,
        JOINTS_0=gltf.accessor(which, "u1"),
        WEIGHTS_0=np.tile([1, 0, 0, 0], (len(which), 1)),
        material=gltf.material(colour=(0.8, 0.3, 0.1, 1)),
    )
    binds = np.tile(np.eye(4), (len(joints), 1, 1))
    binds[:, 3, :3] = -places
    skin = gltf.add("skins", joints=list(nodes.values()), inverseBindMatrices=gltf.accessor(binds))
    gltf.add("nodes", name="Body", mesh=mesh, skin=skin)
    return gltf, nodes


def samples():
    """Valid files that each use one part of glTF, for comparing with another renderer."""
    y, x = np.indices((128, 128)) / 128
    photo = np.dstack([255 * x, 255 * y, 200 * (np.hypot(x - 0.3, y - 0.3) < 0.2)]).astype(np.uint8)
    bars = np.dstack([photo, 255 * ((abs(x % 0.25 - 0.125) > 0.07) | (abs(y - 0.5) > 0.4))])

    def card(image=photo, info=None, sampler=None, material=None, **more):
        gltf = Gltf()
        texture = gltf.texture(image, **sampler or {}) | (info or {})
        return gltf.card(gltf.material(texture, **material or {}), **more)

    def moved(**transform):
        gltf = card(info={"extensions": {"KHR_texture_transform": transform}})
        gltf.json["extensionsUsed"] = ["KHR_texture_transform"]
        return gltf

    posed, nodes = figure()
    posed.json["nodes"][nodes["Leftshoulder"]]["rotation"] = about("z", 60)
    posed.json["nodes"][nodes["Righthip"]]["rotation"] = about("x", -50)
    morphed = card()
    target = morphed.accessor(SQUARE * SQUARE[:, [1, 0, 0]] * (1, 0, 0))
    morphed.json["meshes"][0]["primitives"][0]["targets"] = [{"POSITION": target}]
    morphed.json["meshes"][0]["weights"] = [0.5]
    wide = 3 * UVS - 1
    return {
        "clamped": card(sampler={"wrapS": CLAMP, "wrapT": CLAMP}, uvs=wide),
        "mirrored": card(sampler={"wrapS": MIRROR, "wrapT": REPEAT}, uvs=wide),
        "nearest": card(photo[::32, ::32], sampler={"magFilter": 9728, "minFilter": 9728}),
        "shifted": moved(offset=[0.3, 0.1], scale=[2, 0.5]),
        "rotated": moved(rotation=0.5, offset=[0.3, 0.1], scale=[2, 0.5]),
        "second_uvs": card(info={"texCoord": 1}, TEXCOORD_1=1 - UVS),
        "factor": card(material={"colour": (0.9, 0.3, 0.5, 1)}),
        "vertex_colours": card(COLOR_0=[(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]),
        "masked": card(bars.astype(np.uint8), material={"alphaMode": "MASK", "doubleSided": True}),
        "strip": card(faces=[0, 1, 3, 2], primitive={"mode": 5}),
        "fan": card(faces=[0, 1, 2, 3], primitive={"mode": 6}),
        "mirror_image": card(node={"scale": [-1, 1, 1], "rotation": about("z", 20)}),
        "skinned": posed,
        "morphed": morphed,
    }


REFUSED = {
    "basisu.gltf": "KHR_texture_basisu.*PNG, JPEG or WebP",
    "draco.gltf": "KHR_draco_mesh_compression.*without Draco",
    "meshopt.gltf": "EXT_meshopt_compression.*without meshopt",
    "embedded_bad.gltf": "embedded image 0, which is not a readable image",
}


def shared_models(test_data):
    """Those that are valid."""
    files = sorted(test_data.glob("assets/**/*.*"))
    return [f for f in files if f.suffix in (".gltf", ".glb", ".obj") and f.name not in REFUSED]
