# Then a small fisheye with an image circle, mounted anywhere and facing any way.
extends: fisheye
seed: 16090
frames: 32
camera:
  width: 120
  height: 90
  yaw_deg: {uniform: [-180, 180]}
  across: {uniform: [-2.2, 2.2]}
sensor: {colour_filter: {choice: {mono: 1, gbrg: 1, bggr: 1}}}
labels: {visible_min_pixels: 12, normals: true}
