# What each mutant renders next: a small, steep yard, with things that are tilted every way.
extends: yard
seed: 16090
frames: 96
camera: {width: 160, height: 90}
scene:
  slope_deg: {uniform: [0, 25]}
  things:
    fallen: {pitch_deg: {uniform: [-180, 180]}, lift_m: {choice: {0: 2, 0.5: 1}}}
labels: {visible_min_pixels: 12, normals: true}
