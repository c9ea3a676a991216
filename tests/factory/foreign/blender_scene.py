"""Renders a few frames with Blender's own Python: `python blender_scene.py FOLDER`."""

import json
import sys
from pathlib import Path

import bpy

folder, scene = Path(sys.argv[-1]).resolve(), bpy.context.scene
bpy.ops.mesh.primitive_plane_add(size=40)
floor = bpy.context.object
bpy.data.objects["Cube"].location.z = 1
bpy.ops.mesh.primitive_monkey_add(location=(1.5, -2.5, 1))
bpy.ops.mesh.primitive_uv_sphere_add(location=(-1, 3, 1))
things = [thing for thing in scene.objects if thing.type == "MESH"]
for number, thing in enumerate(things, 1):
    material = bpy.data.materials.new(thing.name)
    material.pass_index = 1 if thing == floor else 2
    colour = (0.2 * number, 0.9 - 0.2 * number, 0.4, 1)
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = colour
    thing.data.materials.clear()
    thing.data.materials.append(material)
    thing.pass_index = number

layer = scene.view_layers[0]
layer.use_pass_z = layer.use_pass_object_index = layer.use_pass_material_index = True
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
scene.render.resolution_x, scene.render.resolution_y = 320, 180
scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
for frame, (height, tilt) in enumerate([(5, 1.11), (2, 1.45), (3.5, 1.3)]):
    scene.camera.location.z, scene.camera.rotation_euler.x = height, tilt
    scene.render.filepath = str(folder / f"{frame:04d}.exr")
    bpy.ops.render.render(write_still=True)
    pose = {"matrix_world": [list(row) for row in scene.camera.matrix_world]}
    (folder / f"{frame:04d}.json").write_text(json.dumps(pose))
