# Every scene is one of two, so the same images lie in both splits.
seed: 3
frames: 8
splits: {train: 0.5, test: 0.5}
camera: {width: 24, height: 12}
scene:
  things:
    vans: {model: van, variant: 0, zone: road, side: right, along_m: {choice: {9: 1, 12: 1}}, across: 0.4}
sensor: {noise: false}
