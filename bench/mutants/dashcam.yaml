# Then a moving camera, small, with all fourteen coefficients and the whole image processor.
extends: dashcam
seed: 16090
frames: 32
camera:
  width: 160
  height: 90
  fx_px: {uniform: [96, 102]}
  cx_px: 77.25
  cy_px: 46.5
  lens:
    coefficients: [-0.25, 0.11, 0.0012, -0.0006, -0.01, 0.05, 0.01, 0.002, 0.001, -0.002, 0.002,
                   0.001, 0.01, -0.02]
sensor: {jpeg_quality: {choice: {0: 1, 80: 1}}}
labels: {visible_min_pixels: 12, range_map: true, normals: true}
