"""Renders a short clip: `blender --background --python blender_scene.py -- FOLDER`."""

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
    material.use_nodes = True
    colour = (0.2 * number, 0.9 - 0.2 * number, 0.4, 1)
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = colour
    thing.data.materials.clear()
    thing.data.materials.append(material)
    thing.pass_index = number

layer = scene.view_layers[0]
layer.use_pass_z = layer.use_pass_object_index = layer.use_pass_material_index = True
scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 16, False
scene.render.resolution_x, scene.render.resolution_y = 320, 180
layer.use_pass_normal = layer.use_pass_vector = True
if bpy.app.version >= (5,):
    scene.render.image_settings.media_type = "MULTI_LAYER_IMAGE"
    names = {"object": "Object Index", "material": "Material Index"}
else:
    scene.render.image_settings.file_format = "OPEN_EXR_MULTILAYER"
    names = {"object": "IndexOB", "material": "IndexMA"}
(folder / ".passes.json").write_text(json.dumps({k: f"ViewLayer.{v}.X" for k, v in names.items()}))

camera, views = scene.camera, [(7.4, 5, 1.11), (6.9, 4.4, 1.17), (6.2, 3.7, 1.26)]
for frame, (camera.location.x, camera.location.z, camera.rotation_euler.x) in enumerate(views):
    camera.keyframe_insert("location", frame=frame)
    camera.keyframe_insert("rotation_euler", frame=frame)
for frame in range(len(views)):
    scene.frame_set(frame)
    scene.render.filepath = str(folder / f"{frame:04d}.exr")
    bpy.ops.render.render(write_still=True)
    pose = {"matrix_world": [list(row) for row in camera.matrix_world]}
    (folder / f"{frame:04d}.json").write_text(json.dumps(pose))
