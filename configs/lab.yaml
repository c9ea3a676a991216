# Tiny frames for experiments: half the scenes hold a pedestrian.
# With no `seed`, any edit gives other scenes. Write one to keep them while you change the look.
frames: 2000
batch_size: 1000
splits: {train: 0.8, test: 0.2}

camera:
  width: 96
  height: 24
  fov_deg: 60
  samples: 4
  height_m: {uniform: [1.2, 1.5]}
  pitch_deg: {uniform: [-0.5, 2.5]}
  roll_deg: {uniform: [-1.5, 1.5]}
  yaw_deg: {uniform: [-5, 5]}
  across: {uniform: [-0.5, 0]}

scene:
  detail: plain
  road_width_m: {uniform: [7, 9]}
  pavement_width_m: {uniform: [2, 3]}
  centre_line: none
  things:  # each is proposed once, and left out if it has no room
    buildings:
      count: {poisson: 3}
      tries: 1
      model: house
      zone: frontage
      along_m: {uniform: [18, 70]}
      across: {uniform: [0, 0.5]}
    pedestrians:
      count: {chance: 0.5}
      tries: 1
      model: person
      zone: road
      along_m: {uniform: [8, 14]}
      heading_deg: {uniform: [-180, 180]}
      scale: {normal: [1, 0.05], within: [0.85, 1.15]}
    poles:
      count: {poisson: 1}
      tries: 1
      model: pole
      along_m: {uniform: [10, 35]}
      across: 0.1
    trees:
      count: {poisson: 0.7}
      tries: 1
      model: tree
      zone: frontage
      along_m: {uniform: [20, 60]}
    vehicles:
      count: {choice: {0: 1, 1: 2, 2: 1}}
      tries: 1
      model: {choice: {car: 2, van: 1}}
      zone: road
      along_m: {uniform: [12, 35]}
      across: {uniform: [0.5, 1]}

look:
  shadow_texels: 48
  light:
    day:
      sun: {uniform: [0.2, 1]}
      sun_elevation_deg: {uniform: [20, 70]}
      sun_azimuth_deg: {uniform: [-180, 180]}
      sun_warmth: {uniform: [0, 0.4]}
      sky: {uniform: [0.3, 0.55]}
      sky_blueness: {uniform: [0.4, 1]}
      shadow_blur_m: 0.4
  paints:
    road: {hue_deg: 220, saturation: 0.06, value: {uniform: [0.35, 0.55]}}
    top: &clothes
      hue_deg: {uniform: [0, 360]}
      saturation: {uniform: [0, 0.8]}
      value: {uniform: [0.1, 0.9]}
    bottom: {<<: *clothes, value: {uniform: [0.1, 0.6]}}
    vehicle: *clothes
    wall:
      hue_deg: {uniform: [10, 50]}
      saturation: {uniform: [0.1, 0.45]}
      value: {uniform: [0.4, 0.85]}

sensor:
  blur_px: 0.7
  auto_exposure: 1
  exposure: {uniform: [0.12, 0.22]}
  gain: {log_uniform: [1, 4]}
  full_well_e: 4000
  read_noise_e: 8

labels:
  visible_min_pixels: 16
