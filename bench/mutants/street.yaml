# What each mutant renders: the street, small, with every label and a lens with no symmetry.
extends: street
seed: 16090
frames: 256
camera: {width: 160, height: 90, fov_deg: null, fx_px: 140, fy_px: 134, cx_px: 77.25, cy_px: 46.5}
labels: {visible_min_pixels: 12, range_map: true, normals: true}
