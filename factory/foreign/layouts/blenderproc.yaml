# BlenderProc's write_hdf5, after enable_depth_output(activate_antialiasing=False) and
# enable_segmentation_output(map_by=["category_id", "instance"]).
# Paths are from `root`, and `root` is from this file. {frame} matches any text in a name.
root: .

image:
  files: "{frame}.hdf5"
  key: colors
depth:
  files: "{frame}.hdf5"
  key: depth
  meaning: planar              # for the key `distance`, write range
  unit_m: 1
  far_m: 10000                 # from here on, nothing is hit
semantic:
  files: "{frame}.hdf5"
  key: category_id_segmaps
  # classes: {0: background, 1: floor, 2: chair}   # then any other value is refused
instance:
  files: "{frame}.hdf5"
  key: instance_segmaps
  background: [0]

camera:
  fov_deg: 39.5978             # across; Blender's default lens
  # Or add bproc.camera.get_intrinsics_as_K_matrix() and get_camera_pose() to what you write:
  # intrinsics: {files: "{frame}.hdf5", key: K}
  # pose: {files: "{frame}.hdf5", key: cam2world, axes: opengl}

# ground: {classes: [floor]}   # needs the classes and the pose
# split: "{split}"             # with files like "{split}/{scene}/{frame}.hdf5"
# lineage: "{scene}"           # frames that share this must share a split
