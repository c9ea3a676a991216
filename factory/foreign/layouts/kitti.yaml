# What `framegate export --format kitti` writes.
# Paths are from `root`, and `root` is from this file. {frame} matches any text in a name,
# and {part} is training or testing.
root: .

image:
  files: "{part}/image_2/{frame}.png"
depth:
  files: "{part}/depth_2/{frame}.png"
  meaning: planar
  unit_m: 0.00390625           # 256ths of a metre; 0 is the sky, and all beyond 256 m
boxes:                         # with no masks, only their shapes are judged
  format: kitti
  files: "{part}/label_2/{frame}.txt"
  amodal: true
camera:
  intrinsics: {files: "{part}/calib/{frame}.txt", key: P2}
split_lists: "ImageSets/{split}.txt"
