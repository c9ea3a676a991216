# What `framegate export --format yolo` writes.
# Paths are from `root`, and `root` is from this file. {frame} matches any text in a name.
root: .

image:
  files: "images/{split}/{frame}.png"
boxes:                         # with no masks, only their shapes are judged
  format: yolo
  files: "labels/{split}/{frame}.txt"
  names: [person, rider, car, truck, bus, motorcycle, bicycle]   # as in data.yaml
split: "{split}"
