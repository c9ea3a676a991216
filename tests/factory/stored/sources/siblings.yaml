seed: 1
frames: 6
siblings: 2
batch_size: 4
splits: {train: 0.5, test: 0.5}
licence: CC0-1.0
camera: {width: 48, height: 24}
scene:
  things:
    cyclists: {model: cyclist, zone: road, side: left, along_m: {uniform: [5, 7]}, across: 0.05}
    vans: {model: van, zone: road, side: right, along_m: {uniform: [9, 12]}, across: 0.4}
labels: {visible_min_pixels: 2, range_map: true, normals: true}
