# The street from a moving car, through a wide windscreen camera with a rolling shutter and JPEG.
# docs/camera.md explains these keys.
extends: street
frames: 256

camera:
  width: 640
  height: 360
  # A fleet of one make: each frame's lens is a little different.
  fov_deg: {normal: [95, 1.5], within: [91, 99]}
  lens:
    model: opencv
    coefficients: [{uniform: [-0.34, -0.3]}, 0.11, 0.0012, -0.0006, -0.012]
  ego:
    shape: bonnet
    lower_deg: 2
    colour: [0.14, 0.15, {uniform: [0.15, 0.22]}]
  height_m: {uniform: [1.2, 1.5]}
  yaw_deg: {normal: [0, 4], within: [-15, 15]}
  across: {uniform: [-0.55, -0.2]}
  speed_mps: {uniform: [0, 14]}
  turn_deg_per_s: {normal: [0, 5], within: [-25, 25]}
  readout_ms: {uniform: [16, 30]}

sensor:
  exposure_ms: {log_uniform: [1, 12]}
  instants: 3
  blur_px: {uniform: [0.5, 0.8]}
  vignetting: {uniform: [0.2, 0.45]}
  lateral_colour_px: {uniform: [0.2, 0.9]}
  bloom: {uniform: [0.01, 0.05]}
  glare: {uniform: [0.005, 0.03]}
  colour_filter: rggb
  colour_matrix: [[1.2, -0.15, -0.05], [-0.1, 1.2, -0.1], [0, -0.2, 1.2]]
  saturation: {uniform: [0.7, 1.05]}
  tone_curve: [0, {uniform: [0.18, 0.25]}, 0.5, {uniform: [0.76, 0.84]}, 1]
  sharpening: {uniform: [0.5, 1.5]}
  jpeg_quality: {uniform: [55, 90]}
