# What `framegate export --format coco` writes.
# Paths are from `root`, and `root` is from this file. {frame} matches any text in a name.
root: .

image:
  files: "images/{split}/{frame}.png"
boxes:
  format: coco
  files: "annotations/instances_{split}.json"
  masks: true                  # the masks or polygons are the instance map
  amodal: false                # true if you exported with --boxes amodal
split: "{split}"
