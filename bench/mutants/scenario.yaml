# Last, the user's own model, class and pictures, placed by relation and held to requirements.
extends: street
seed: 16090
frames: 32
camera: {width: 160, height: 90}
classes: {barrier: {}, marking: {models: [markings]}}
scene:
  assets:
    barrier: {file: ../faults/own/barrier.gltf, label: barrier, unit_m: 1}
  things:
    works: {model: barrier, count: 3, along_m: {uniform: [5, 9]}, place: {taper_m: 12}}
    crossers: {count: 2, age: elderly, along_m: {uniform: [6, 15]}, place: {crossing: road}}
    children: {age: child, posture: running, place: {between: parked_cars, aside_m: 0.8}}
    hidden: {posture: crouching, place: {behind: works, aside_m: {uniform: [-1, 1]}}}
    escorts: {posture: {choice: {sitting: 1, lying: 1}}, place: {beside: crossers}}
    riders: {model: cyclist, place: {following: traffic}}
  require:
    someone: {label: person, visible_fraction: [0.2, 0.8], hidden_by: barrier, share: 0.5}
  quotas:
    light: {pictured: {share: 0.5, light: own}}
look:
  light: {own: {picture: {file: ../faults/own/sky.hdr}}}
  paints: {road: {photos: {file: ../faults/own/paving.png, width_m: 2, mirrored: true}}}
labels: {visible_min_pixels: 12}
