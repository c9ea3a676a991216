# The street, through the calibration of KITTI's left colour camera.
extends: street
frames: 256

camera:
  width: 1242
  height: 375
  fx_px: 721.54
  cx_px: 609.56
  cy_px: 172.85
  height_m: 1.65
  pitch_deg: {normal: [0, 0.5], within: [-2, 2]}
  roll_deg: {normal: [0, 0.5], within: [-2, 2]}
