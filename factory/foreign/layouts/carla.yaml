# CARLA's cameras, each saved by save_to_disk with no colour converter.
# Paths are from `root`, and `root` is from this file. {frame} matches any text in a name.
root: .

image:
  files: "rgb/{frame}.png"
depth:
  files: "depth/{frame}.png"
  channels: RGB                # R + 256 G + 65536 B
  unit_m: 5.9604648e-5         # 1000 m / (2^24 - 1)
  meaning: planar
  far_m: 999.9                 # the sky, and all else beyond the encoding's reach
semantic:
  files: "semantic/{frame}.png"
  channels: R
  classes:                     # from 0.9.14 on; before it, 4 is person, 7 road and 13 sky
    {0: unlabelled, 1: road, 2: sidewalk, 3: building, 4: wall, 5: fence, 6: pole,
     7: traffic_light, 8: traffic_sign, 9: vegetation, 10: terrain, 11: sky, 12: person, 13: rider,
     14: car, 15: truck, 16: bus, 17: train, 18: motorcycle, 19: bicycle, 20: static, 21: dynamic,
     22: other, 23: water, 24: road_line, 25: ground, 26: bridge, 27: rail_track, 28: guard_rail,
     29: rock}
# instance:
#   files: "instance/{frame}.png"
#   channels: RGB              # the class in R, and the actor's id in G and B

camera:
  fov_deg: 90                  # the sensor's `fov`
  height_m: 1.6                # over the road; with no pitch_deg, the tilt is taken from the road
  # pose:                      # in place of height_m, if you save get_transform().get_matrix()
  #   files: "pose/{frame}.json"
  #   axes: unreal

ground:                        # leave this out on a hilly map
  classes: [road, road_line]
  rough_m: 0.02                # how far the road may be from a plane under the camera,
  slope: 0.01                  # and how much further for each metre away

# boxes: {format: coco, files: boxes.json, required_for: [person], min_pixels: 20}
# split: "{split}"             # with files like "{split}/{drive}/rgb/{frame}.png"
# lineage: "{drive}"           # frames that share this must share a split
