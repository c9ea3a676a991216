# The street that `lab` stands for: richer, with other parameters. Grade on it; never train on it.
extends: lab

camera:
  height_m: {uniform: [1.1, 1.6]}
  yaw_deg: {uniform: [-8, 8]}

scene:
  road_width_m: {uniform: [6.5, 10]}
  centre_line: {choice: {none: 1, dashed: 2}}
  offset_m: {uniform: [0, 10]}
  things:
    buildings:
      count: {poisson: 6}
      model: {choice: {house: 2, shop: 2, office: 1}}
      along_m: {uniform: [12, 70]}
    pedestrians: {along_m: {uniform: [7.5, 15]}, girth: {uniform: [0.9, 1.15]}}
    poles: {count: {poisson: 2}, model: {choice: {pole: 2, sign: 1, bollard: 1, bin: 1}}}
    trees: {count: {poisson: 1.5}, model: {choice: {tree: 2, bare_tree: 1, bush: 1}}}
    vehicles: {model: {choice: {car: 5, van: 2, truck: 1}}}

look:
  light:
    day:
      sun: {uniform: [0, 1.2]}
      sun_elevation_deg: {uniform: [10, 60]}
      clouds: {uniform: [0, 0.8]}
      cloud_shift: {uniform: [0, 100]}
  paints:
    road: {value: {uniform: [0.3, 0.6]}, pattern: worn_asphalt}
    pavement: {pattern: slabs}
    top: {value: {log_uniform: [0.1, 0.9]}, pattern: {choice: {cloth: 3, panels: 1, stripes: 1}}}
    wall: {pattern: {choice: {brick: 1, stone: 1, plaster: 1}}}

sensor:
  blur_px: {uniform: [0.55, 0.8]}
  vignetting: 0.2
  exposure: {uniform: [0.08, 0.24]}
  gain: {log_uniform: [1, 8]}
