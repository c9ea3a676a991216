"""Run by Blender: draws the base colours of the views that a JSON file lists, with Cycles."""

import json
import math
import sys
from pathlib import Path

import bpy
import numpy
from mathutils import Vector

vars(numpy).setdefault("bool", bool)  # Debian 12 has a numpy without it, and a Blender that uses it


def z_up(point):
    x, y, z = point
    return Vector((x, -z, y))


def emit_base_colour(material):
    """Cycles culls no faces, so the nodes do."""
    nodes, link = material.node_tree.nodes, material.node_tree.links.new
    principled, output = (
        next(node for node in nodes if node.type == kind)
        for kind in ("BSDF_PRINCIPLED", "OUTPUT_MATERIAL")
    )
    emission, cover, mix, clear, geometry = (
        nodes.new(f"ShaderNode{kind}")
        for kind in ("Emission", "Math", "MixShader", "BsdfTransparent", "NewGeometry")
    )
    for name, socket in (("Base Color", emission.inputs[0]), ("Alpha", cover.inputs[0])):
        socket.default_value = principled.inputs[name].default_value
        for given in principled.inputs[name].links:
            link(given.from_socket, socket)
    cover.operation, cover.inputs[1].default_value = "GREATER_THAN", 0.5
    if material.use_backface_culling or material.name.startswith("DefaultMaterial"):
        link(geometry.outputs["Backfacing"], cover.inputs[1])
    for source, socket in zip((cover, clear, emission), mix.inputs, strict=True):
        link(source.outputs[0], socket)
    link(mix.outputs[0], output.inputs[0])


def default_material(mesh):
    """glTF's: white, times any vertex colours."""
    material = bpy.data.materials.new("DefaultMaterial")
    material.use_nodes = True
    tree = material.node_tree
    base = tree.nodes["Principled BSDF"].inputs["Base Color"]
    base.default_value = (1, 1, 1, 1)
    for colours in mesh.color_attributes:
        node = tree.nodes.new("ShaderNodeVertexColor")
        node.layer_name = colours.name
        tree.links.new(node.outputs[0], base)
    return material


def load(file):
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=file)
    scene = bpy.context.scene
    for mesh in bpy.data.meshes:
        if not mesh.materials:
            mesh.materials.append(default_material(mesh))
    for material in bpy.data.materials:
        emit_base_colour(material)
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    scene.render.engine, scene.render.film_transparent, scene.render.dither_intensity = (
        "CYCLES",
        True,
        0,
    )
    scene.cycles.samples, scene.cycles.filter_width, scene.cycles.use_denoising = 1, 0.01, False
    scene.cycles.transparent_max_bounces, scene.view_settings.view_transform = 64, "Standard"
    return scene


def pose(scene, animation):
    """Half way through it."""
    for thing in scene.objects:
        if thing.animation_data:
            tracks = thing.animation_data.nla_tracks
            thing.animation_data.action = action = tracks[animation].strips[0].action
            middle = sum(action.frame_range) / 2
            scene.frame_set(int(middle), subframe=middle % 1)


def main(listing):
    for model in json.loads(Path(listing).read_text()):
        scene = load(model["file"])
        pose(scene, model["animation"])
        scene.render.resolution_x = scene.render.resolution_y = model["side"]
        for out, eye in model["eyes"].items():
            camera, back = scene.camera, z_up(eye)
            camera.location = z_up(model["middle"]) + back
            camera.rotation_euler = back.to_track_quat("Z", "Y").to_euler()
            camera.data.angle = math.radians(model["fov_deg"])
            camera.data.clip_start, camera.data.clip_end = back.length / 10, back.length * 10
            scene.render.filepath = out
            bpy.ops.render.render(write_still=True)


main(sys.argv[-1])
