# Blender's multilayer EXR, with the Z and Object Index passes switched on.
# Paths are from `root`, and `root` is from this file. {frame} matches any text in a name.
root: .

image:
  files: "{frame}.exr"
  key: ViewLayer.Combined      # linear light; "ViewLayer" is your view layer's name
depth:
  files: "{frame}.exr"
  key: ViewLayer.Depth.Z
  meaning: planar              # as Cycles writes it for a perspective camera
  unit_m: 1
  empty: 1e10                  # where nothing is hit
instance:
  files: "{frame}.exr"
  key: ViewLayer.Object Index.X  # each object's Pass Index; before Blender 5, ViewLayer.IndexOB.X
  background: [0]

camera:
  fov_deg: 39.5978             # across; 2 atan(sensor width / 2 / focal length), here 36 and 50 mm
  # pose:                      # if your script saves camera.matrix_world
  #   files: "{frame}.json"
  #   key: matrix_world
  #   axes: opengl

# With classes, say from the Material Index pass, and a pose, `ground` tests the whole camera.
# semantic:
#   files: "{frame}.exr"
#   key: ViewLayer.Material Index.X
#   classes: {0: sky, 1: floor, 2: thing}
# ground:
#   classes: [floor]

# boxes: {format: coco, files: annotations.json}
# split: "{split}"             # with files like "{split}/{scene}/{frame}.exr"
# lineage: "{scene}"           # frames that share this must share a split
