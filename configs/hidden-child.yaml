# In every frame, a child partly hidden by parked cars. docs/scenarios.md explains these keys.
extends: street
frames: 200

camera:
  height_m: {uniform: [1.15, 1.6]}
  yaw_deg: {normal: [-2, 5], within: [-14, 10]}
  across: {uniform: [-0.2, 0.05]}

scene:
  road_type: {choice: {town: 1, suburb: 1}}
  drives_on: right
  median_m: 0
  road_width_m: {uniform: [8.5, 12]}
  junction_at_m: {uniform: [45, 80]}
  things:
    median_signs: null
    parked_cars:
      count: {choice: {8: 1, 12: 2, 16: 1}}
      model: {choice: {car: 10, van: 1}}
      side: {choice: {right: 3, left: 2}}
      row_from_m: 1.5
      along_m: {uniform: [0.8, 4]}
    children:
      count: {choice: {1: 3, 2: 1}}
      age: child
      posture: {choice: {standing: 2, walking: 4, running: 3, crouching: 1}}
      place:
        between: parked_cars
        which: {uniform: [0, 0.3]}
        gap_m: {uniform: [0.2, 1.8]}
        aside_m: {uniform: [0.1, 1.1]}  # towards the middle of the road
      heading_deg: {normal: [90, 35], within: [-10, 190]}  # about to cross
    cyclists: {across: {uniform: [0.3, 0.45]}, along_m: {uniform: [15, 45]}, count: {poisson: 0.3}}
    jaywalkers: {count: {poisson: 0.3}, along_m: {uniform: [15, 40]}}
    traffic: {count: {poisson: 1.2}, along_m: {uniform: [18, 80]}, across: {uniform: [0.25, 0.4]}}
  require:
    hidden_child:
      population: children
      height_px: [30, null]
      visible_fraction: [0.35, 0.7]
      truncation: [0, 0]
      hidden_by: parked_cars

look:
  paints:
    top: {saturation: {uniform: [0.2, 0.95]}, value: {uniform: [0.35, 0.95]}}
    bottom: {value: {uniform: [0.15, 0.7]}}

sensor:
  exposure: {uniform: [0.14, 0.3]}
