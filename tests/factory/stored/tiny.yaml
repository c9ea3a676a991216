# The stored release beside this file. Later versions must go on reading it, so remake it only
# together with a change of format that is not yet published:
#   rm -r tests/factory/stored/release
#   framegate generate tests/factory/stored/tiny.yaml --out tests/factory/stored/release
seed: 1
frames: 6
siblings: 2
batch_size: 4
splits: {train: 0.5, test: 0.5}
camera: {width: 24, height: 12}
scene:
  things:
    vans: {model: van, zone: road, side: right, along_m: {uniform: [9, 12]}, across: 0.4}
labels: {visible_min_pixels: 2, range_map: true, normals: true}
