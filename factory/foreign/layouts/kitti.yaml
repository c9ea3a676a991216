# What `framegate export --format kitti` writes.
# Paths are from `root`, and `root` is from this file. {frame} matches any text in a name.
root: .

image:
  files: "training/image_2/{frame}.png"
depth:
  files: "training/depth/{frame}.png"
  meaning: planar
  unit_m: 0.00390625           # 256ths of a metre; 0 is the sky, and all beyond 256 m
boxes:                         # with no masks, only their shapes are judged
  format: kitti
  files: "training/label_2/{frame}.txt"
  amodal: true
camera:
  intrinsics: {files: "training/calib/{frame}.txt", key: P2}
split_lists: "ImageSets/{split}.txt"
