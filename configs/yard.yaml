# Things on open ground, seen from any side and height. docs/config.md explains every key.
frames: 512
batch_size: 256
splits: {train: 0.8, validation: 0.1, test: 0.1}

camera:
  width: 640
  height: 360
  fov_deg: 60
  height_m: {log_uniform: [0.5, 16]}
  yaw_deg: {normal: [0, 12], within: [-35, 35]}
  pitch_deg: {normal: [0, 4], within: [-12, 12]}
  roll_deg: {normal: [0, 4], within: [-20, 20]}

scene:
  world: yard
  length_m: {uniform: [22, 32]}
  width_m: {uniform: [22, 32]}
  slope_deg: {uniform: [0, 8]}
  uphill_deg: {uniform: [-180, 180]}
  walls: {choice: {0: 1, 1: 1, 2: 1, 3: 1, 4: 2}}
  wall_height_m: {uniform: [1, 4.5]}
  shelves: {choice: {0: 1, 2: 2, 3: 2}}
  shelf_gap_m: {uniform: [1.1, 1.4]}
  shelf_depth_m: {uniform: [1.2, 1.6]}
  camera_distance_m: {uniform: [4, 10.5]}
  camera_bearing_deg: {uniform: [-180, 180]}
  aim_height_m: 0.8
  things:
    cars:
      count: {poisson: 5}
      model: {choice: {car: 10, van: 3, truck: 1}}
      heading_deg: {uniform: [-180, 180]}
    fallen:
      count: {poisson: 4.5}
      model: {choice: {bicycle: 2, bin: 2, bollard: 1, board: 1}}
      heading_deg: {uniform: [-180, 180]}
      roll_deg: {choice: {90: 1, -90: 1}}
    lamps: {count: 3, model: street_lamp, heading_deg: {uniform: [-180, 180]}, leans: 0}
    people:
      count: {poisson: 9}
      model: {choice: {person: 8, cyclist: 1}}
      heading_deg: {uniform: [-180, 180]}
      scale: {normal: [1, 0.055], within: [0.85, 1.15]}
      leans: 0
    plants:
      count: {poisson: 2}
      model: {choice: {tree: 2, bare_tree: 1, bush: 2}}
      heading_deg: {uniform: [-180, 180]}
      leans: 0
    stock:
      count: {poisson: 28}
      tries: 4  # some yards have no shelves
      model: {choice: {bin: 3, cabinet: 2, bollard: 2, bicycle: 2, board: 1}}
      zone: shelves
      scale: {uniform: [0.5, 0.85]}
      heading_deg: {uniform: [-180, 180]}
      pitch_deg: {choice: {0: 3, 90: 1, 180: 1}}
      roll_deg: {choice: {0: 3, 90: 1}}

look:
  light:
    noon: &day
      weight: 5
      sun: {uniform: [0.8, 1.7]}
      sun_elevation_deg: {uniform: [20, 75]}
      sun_azimuth_deg: {uniform: [-180, 180]}
      sky: {uniform: [0.35, 0.6]}
      clouds: {uniform: [0, 0.6]}
      cloud_shift: {uniform: [0, 100]}
      contact: 0.85
    overcast: {<<: *day, weight: 3, sun: 0, sky_blueness: 0.15, clouds: {uniform: [0.8, 1]}}
    dusk:
      <<: *day
      weight: 1.5
      sun: {uniform: [0.02, 0.3]}
      sun_elevation_deg: {uniform: [3, 14]}
      sun_warmth: {uniform: [0.4, 1]}
      sky: {log_uniform: [0.05, 0.2]}
      lamps: {uniform: [0, 0.06]}
      windows: 0.06
  paints:
    road:
      hue_deg: {choice: {30: 1, 220: 2}}
      saturation: {uniform: [0, 0.1]}
      value: {uniform: [0.3, 0.62]}
      pattern: {choice: {asphalt: 1, worn_asphalt: 2, slabs: 1, setts: 1}}
    terrain: {hue_deg: {uniform: [50, 105]}, pattern: grass}
    top: &any
      hue_deg: {uniform: [0, 360]}
      saturation: {log_uniform: [0.04, 0.85]}
      value: {uniform: [0.1, 0.9]}
    bottom: {<<: *any, value: {log_uniform: [0.09, 0.6]}, pattern: cloth}
    skin: {value: {uniform: [0.3, 0.85]}}
    vehicle: *any
    trim: *any
    metal: {<<: *any, value: {uniform: [0.2, 0.7]}}
    wall:
      hue_deg: {uniform: [8, 48]}
      saturation: {uniform: [0.04, 0.48]}
      value: {uniform: [0.35, 0.92]}
      pattern: {choice: {brick: 4, stone: 2, plaster: 3}}
    foliage: {hue_deg: {uniform: [55, 115]}, pattern: leaves}

sensor:
  blur_px: {uniform: [0.4, 0.8]}
  vignetting: {uniform: [0, 0.35]}
  exposure: {uniform: [0.1, 0.24]}
  auto_white_balance: {uniform: [0.1, 0.6]}
  full_well_e: 8000
  read_noise_e: 10

labels:
  visible_min_pixels: 50
