# A town street from a car's windscreen, in all weathers. docs/config.md explains every key.
# With no `seed`, any edit gives other scenes. Write one to keep them while you change the look.
frames: 512
batch_size: 256
splits: {train: 0.8, validation: 0.1, test: 0.1}

camera:
  width: 640
  height: 360
  fov_deg: 60
  samples: 4
  height_m: {uniform: [1.05, 1.7]}
  pitch_deg: {normal: [-0.5, 2], within: [-6, 5]}
  roll_deg: {normal: [0, 1], within: [-3, 3]}
  yaw_deg: {normal: [0, 9], within: [-30, 30]}
  across: {uniform: [-0.65, 0.65]}
  speed_mps: {uniform: [4, 12]}  # speeds show only in a clip, or through a slow shutter

scene:
  road_width_m: {uniform: [5.5, 12]}
  pavement_width_m: {uniform: [2, 5.5]}
  kerb_height_m: {uniform: [0.06, 0.16]}
  centre_line: {choice: {none: 2, dashed: 5, solid: 1, double: 1}}
  edge_line: {choice: {none: 2, white: 1, yellow: 2}}
  junction: {chance: 0.4}
  junction_at_m: {uniform: [12, 55]}
  junction_width_m: {uniform: [6, 12]}
  crossing: {chance: 0.25}
  crossing_at_m: {uniform: [7, 35]}
  offset_m: {uniform: [0, 30]}
  things:
    buildings_left: &terrace
      count: {choice: {0: 1, 5: 1, 15: 6}}
      model: {choice: {house: 3, shop: 5, office: 2}}
      zone: frontage
      side: left
      row_from_m: -12
      along_m: {choice: {0: 12, 1.5: 1, 6: 1, 15: 1}}
      across: {choice: {0: 8, 0.1: 1, 0.4: 2}}
      scale: {uniform: [0.92, 1.15]}
    buildings_right: {<<: *terrace, side: right}
    garden_walls:
      count: {choice: {0: 1, 16: 2}}
      model: {choice: {wall: 2, fence: 3, hedge: 2}}
      zone: frontage
      row_from_m: 2
      tries: 1  # only where no building stands
      along_m: {choice: {0: 4, 2: 1}}
      across: 0
    lamps:
      count: 6
      model: street_lamp
      row_from_m: -8
      along_m: {uniform: [14, 32]}
      across: 0.03
    parked_cars:
      count: {choice: {0: 3, 3: 2, 8: 1}}
      model: {choice: {car: 6, van: 1}}
      zone: road
      row_from_m: 3
      along_m: {log_uniform: [0.7, 25]}
      across: 0.98
      heading_deg: {normal: [0, 1], within: [-3, 3]}
    backdrop:
      count: {poisson: 5.5}
      model: {choice: {house: 2, office: 1, tree: 3, bare_tree: 2}}
      zone: {choice: {road: 1, frontage: 2}}
      along_m: {uniform: [100, 190]}
      heading_deg: {choice: {90: 1, -90: 1}}
      scale: {uniform: [1, 1.8]}
      girth: {uniform: [0.6, 1]}
    bicycles:
      count: {poisson: 1.5}
      model: bicycle
      along_m: {uniform: [6, 40]}
      across: {choice: {0.05: 1, 0.95: 2}}
      heading_deg: {normal: [0, 35], within: [-100, 100]}
      beside: {chance: 0.5}
    clutter:
      count: {poisson: 13}
      model:
        choice: {pole: 3, sign: 4, traffic_light: 2, bollard: 5, bin: 3, bench: 1, board: 2,
                 cabinet: 2, shelter: 0.5, bush: 1, fence: 1}
      along_m: {uniform: [5, 60]}
      across: {choice: {0.03: 4, 0.2: 1, 0.6: 1, 0.97: 2}}
      heading_deg: {choice: {0: 2, 180: 1}}
      scale: {uniform: [0.9, 1.15]}
    cyclists:
      count: {poisson: 0.6}
      model: cyclist
      zone: road
      along_m: {uniform: [6, 45]}
      across: {uniform: [0.5, 0.95]}
      heading_deg: {normal: [0, 5], within: [-20, 20]}
      speed_mps: {uniform: [3, 7]}
    garden_trees:
      count: {poisson: 14}
      tries: 1  # many on open land, and few among buildings
      model: {choice: {tree: 3, bare_tree: 2, bush: 2}}
      zone: frontage
      along_m: {uniform: [4, 100]}
      heading_deg: {uniform: [-180, 180]}
      scale: {uniform: [0.9, 1.9]}
    jaywalkers: &people
      count: {poisson: 0.85}
      model: person
      zone: road
      along_m: {uniform: [5, 30]}
      heading_deg: {uniform: [-180, 180]}
      scale: {normal: [1, 0.055], within: [0.85, 1.15]}
      girth: {uniform: [0.92, 1.1]}
      beside: {chance: 0.25}
      speed_mps: {choice: {0: 2, 1: 1, 1.3: 3, 1.6: 2}}
    pedestrians:
      <<: *people
      count: {choice: {0: 0.3, 3: 2, 8: 3, 14: 2}}
      zone: pavement
      along_m: {log_uniform: [7, 40]}
    road_marks:
      count: {poisson: 6}
      model: {choice: {patch: 3, manhole: 2, arrow: 2}}
      zone: road
      along_m: {uniform: [3, 45]}
    street_trees:
      count: {choice: {0: 4, 2: 2, 4: 1}}
      model: {choice: {tree: 3, bare_tree: 2}}
      along_m: {uniform: [6, 80]}
      across: 0.05
      heading_deg: {uniform: [-180, 180]}
      scale: {uniform: [0.9, 1.3]}
    traffic:
      count: {poisson: 2.7}
      model: {choice: {car: 12, van: 3, truck: 1, bus: 1}}
      zone: road
      along_m: {uniform: [7, 80]}
      across: {uniform: [0.4, 0.7]}
      heading_deg: {normal: [0, 2], within: [-8, 8]}
      speed_mps: {uniform: [6, 14]}

look:
  shadow_texels: 512
  light:
    noon: &day
      weight: 5
      sun: {uniform: [0.8, 1.7]}
      sun_elevation_deg: {uniform: [22, 72]}
      sun_azimuth_deg: {uniform: [-180, 180]}
      sun_warmth: {uniform: [0.05, 0.3]}
      sky: {uniform: [0.35, 0.6]}
      sky_blueness: {uniform: [0.5, 1]}
      clouds: {uniform: [0, 0.6]}
      cloud_shift: {uniform: [0, 100]}
      fog_per_km: {log_uniform: [0.2, 1.5]}
      shadow_blur_m: {uniform: [0.055, 0.085]}
      contact: {uniform: [0.7, 0.95]}
      gloss: {uniform: [0.6, 1.2]}
    overcast: &grey
      <<: *day
      weight: 3
      sun: 0
      sun_warmth: {uniform: [0, 0.1]}
      sky_blueness: {uniform: [0, 0.3]}
      clouds: {uniform: [0.8, 1]}
      gloss: {uniform: [0.6, 2]}
    fog:
      <<: *grey
      weight: 0.5
      fog_per_km: {log_uniform: [6, 30]}
    dusk:
      <<: *day
      weight: 1.5
      sun: {uniform: [0.02, 0.3]}
      sun_elevation_deg: {uniform: [3, 14]}
      sun_warmth: {uniform: [0.4, 1]}
      sky: {log_uniform: [0.05, 0.2]}
      clouds: {uniform: [0.1, 0.9]}
      lamps: {uniform: [0, 0.06]}
      windows: {uniform: [0.02, 0.12]}
    night:
      <<: *grey
      weight: 1
      sky: {log_uniform: [0.002, 0.008]}
      sky_blueness: {uniform: [0.5, 1]}
      clouds: {uniform: [0, 0.7]}
      lamps: {uniform: [0.08, 0.25]}
      windows: {uniform: [0.04, 0.15]}
  paints:
    road:
      hue_deg: {choice: {30: 1, 220: 2}}
      saturation: {uniform: [0, 0.08]}
      value: {uniform: [0.3, 0.55]}
      pattern: {choice: {asphalt: 1, worn_asphalt: 2}}
    pavement:
      hue_deg: {uniform: [10, 50]}
      saturation: {uniform: [0, 0.18]}
      value: {uniform: [0.38, 0.66]}
      pattern: {choice: {slabs: 3, setts: 2, worn_asphalt: 2}}
    terrain:
      hue_deg: {uniform: [50, 105]}
      saturation: {uniform: [0.15, 0.6]}
      value: {uniform: [0.28, 0.45]}
      pattern: grass
    marking: {hue_deg: 50, saturation: 0.03, value: {uniform: [0.7, 0.98]}, pattern: worn_asphalt}
    top: &clothes
      hue_deg: {uniform: [0, 360]}
      saturation: {log_uniform: [0.04, 0.85]}
      value: {log_uniform: [0.1, 0.9]}
      pattern: {choice: {cloth: 10, panels: 3, stripes: 1, checks: 1, print: 1}}
    bottom:
      hue_deg: {choice: {220: 6, 35: 2, 100: 0.5, 350: 0.5}}
      saturation: {uniform: [0, 0.5]}
      value: {log_uniform: [0.09, 0.6]}
      pattern: cloth
    skin:
      hue_deg: {uniform: [14, 28]}
      saturation: {uniform: [0.25, 0.5]}
      value: {uniform: [0.3, 0.85]}
    hair:
      hue_deg: {uniform: [15, 42]}
      saturation: {uniform: [0.1, 0.6]}
      value: {log_uniform: [0.08, 0.6]}
      pattern: cloth
    accessory: {<<: *clothes, pattern: cloth}
    vehicle:
      hue_deg: {choice: {0: 3, 215: 5, 150: 1, 45: 1}}
      saturation: {choice: {0.02: 5, 0.3: 1, 0.75: 3}}
      value: {uniform: [0.1, 0.92]}
    wall:
      hue_deg: {uniform: [8, 48]}
      saturation: {uniform: [0.04, 0.48]}
      value: {uniform: [0.35, 0.92]}
      pattern: {choice: {brick: 4, stone: 2, plaster: 3}}
    trim:
      hue_deg: {choice: {0: 1, 45: 3, 150: 1, 215: 2}}
      saturation: {choice: {0.05: 4, 0.2: 2, 0.6: 1}}
      value: {uniform: [0.15, 0.92]}
      pattern: plaster
    foliage:
      hue_deg: {uniform: [55, 115]}
      saturation: {uniform: [0.35, 0.7]}
      value: {uniform: [0.25, 0.5]}
      pattern: leaves
    metal:
      hue_deg: {choice: {0: 1, 140: 2, 215: 4}}
      saturation: {choice: {0.05: 5, 0.6: 1}}
      value: {log_uniform: [0.1, 0.7]}

sensor:
  blur_px: {uniform: [0.4, 0.8]}
  vignetting: {uniform: [0, 0.35]}
  auto_exposure: 1
  exposure: {uniform: [0.07, 0.26]}
  longest_exposure: {log_uniform: [2, 8]}
  auto_white_balance: {uniform: [0.1, 0.6]}
  red_gain: {normal: [1, 0.04], within: [0.88, 1.12]}
  blue_gain: {normal: [1, 0.04], within: [0.88, 1.12]}
  gain: 1
  full_well_e: 8000
  read_noise_e: 10

labels:
  visible_min_pixels: 50
