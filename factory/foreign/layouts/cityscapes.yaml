# What `framegate export --format cityscapes` writes.
# Paths are from `root`, and `root` is from this file. {frame} matches any text in a name.
root: .

image:
  files: "leftImg8bit/{split}/{city}/{frame}_leftImg8bit.png"
semantic:
  files: "gtFine/{split}/{city}/{frame}_gtFine_labelIds.png"
  classes:
    {0: unlabelled, 4: static, 7: road, 8: sidewalk, 11: building, 12: wall, 13: fence, 17: pole,
     19: traffic_light, 20: traffic_sign, 21: vegetation, 22: terrain, 23: sky, 24: person,
     25: rider, 26: car, 27: truck, 28: bus, 32: motorcycle, 33: bicycle}
instance:
  files: "gtFine/{split}/{city}/{frame}_gtFine_instanceIds.png"
  # An id is 1000 x class + n. A pixel with no id holds its class.
  background: [0, 4, 7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 32, 33]
split: "{split}"
