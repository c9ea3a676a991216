# For mujoco_lot.py, which draws its own scene and camera pose.
seed: 41
frames: 200
batch_size: 100
splits: {train: 0.8, test: 0.2}
camera: {width: 320, height: 180, fov_deg: 70}
renderer:
  cars: 5
