# The street through a 190 degree parking camera, low on a car's nose. It stores range, not depth.
# docs/camera.md explains these keys.
extends: street
frames: 256

camera:
  width: 640
  height: 480
  fov_deg: 190
  lens:
    model: fisheye
    coefficients: [0.05, -0.01, 0.002, -0.0003]
    circle_deg: 200
  ego: {shape: bumper}
  height_m: {uniform: [0.55, 0.85]}
  pitch_deg: {uniform: [18, 28]}
  yaw_deg: {uniform: [-40, 40]}

sensor:
  vignetting: {uniform: [0.3, 0.6]}
  lateral_colour_px: {uniform: [0.3, 1]}
  bloom: {uniform: [0.01, 0.04]}
  glare: {uniform: [0.005, 0.02]}
  colour_filter: grbg
  saturation: {uniform: [0.85, 1.15]}
  sharpening: {uniform: [0.3, 1]}
