# Roads of six types from a car's windscreen, in all weathers. docs/config.md explains every key.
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
  yaw_deg: {normal: [0, 13], within: [-45, 45]}
  across: {normal: [-0.38, 0.2], within: [-0.7, 0.3]}
  speed_mps: {uniform: [4, 12]}  # speeds show only in a clip, or through a slow shutter

scene:
  road_type: {choice: {town: 9, suburb: 5, market: 2, car_park: 2.6, country: 1.1, motorway: 0.7}}
  drives_on: {choice: {right: 1, left: 1}}
  road_width_m:
    by_road_type:
      town: {log_uniform: [7, 17]}
      motorway: {uniform: [24, 27]}
      country: {uniform: [5.5, 8]}
      other: {uniform: [6, 11]}
  lane_width_m: {by_road_type: {town: 3.1, motorway: 3.3, other: 30}}
  median_m:
    by_road_type:
      town: {choice: {0: 14, 1.2: 1, 2: 1}}
      motorway: {uniform: [2, 4]}
      other: 0
  pavement_width_m: {by_road_type: {town: {log_uniform: [1.7, 4.6]}, other: {uniform: [1.5, 3.5]}}}
  kerb_height_m: {uniform: [0.06, 0.15]}
  roadside:
    by_road_type:
      country: {choice: {grass: 2, dirt: 1}}
      motorway: grass
      market: {choice: {paving: 2, dirt: 1}}
      car_park: {choice: {asphalt: 1, paving: 1}}
      other: paving
  frontage:
    by_road_type:
      town: paving
      market: {choice: {paving: 1, dirt: 1}}
      car_park: asphalt
      other: {choice: {grass: 5, dirt: 1}}
  centre_line:
    by_road_type:
      market: none
      car_park: none
      other: {choice: {none: 2, dashed: 5, solid: 1, double: 1}}
  edge_line:
    by_road_type:
      town: {choice: {none: 2, white: 1, yellow: 2}}
      country: {choice: {none: 1, white: 1}}
      motorway: white
      other: none
  camber: {by_road_type: {car_park: 0, other: {uniform: [0.01, 0.03]}}}
  grade:
    by_road_type:
      car_park: 0
      other: {choice: {0: 14, 0.02: 2, -0.02: 2, 0.05: 2, -0.04: 1, 0.09: 1}}
  climb_at_m: {uniform: [3, 40]}
  bend_deg:
    choice: {20: 2, -20: 2, 35: 2, -35: 2, 55: 1, -55: 1, 80: 1, -80: 1}
  bend_radius_m: {by_road_type: {motorway: {uniform: [300, 700]}, other: {log_uniform: [45, 250]}}}
  bend_at_m: {by_road_type: {car_park: {uniform: [60, 90]}, other: {log_uniform: [4, 110]}}}
  junction: {by_road_type: {motorway: 0, country: {chance: 0.2}, other: {chance: 0.42}}}
  junction_at_m: {uniform: [14, 55]}
  junction_width_m: {uniform: [6, 12]}
  side_roads: {choice: {both: 2, left: 1, right: 1}}
  corner_radius_m: {uniform: [2, 9]}
  roundabout: {by_road_type: {town: {chance: 0.1}, market: 0, other: {chance: 0.25}}}
  crossing: {by_road_type: {town: {chance: 0.2}, suburb: {chance: 0.1}, other: 0}}
  crossing_at_m: {uniform: [7, 35]}
  offset_m: {uniform: [0, 30]}
  skyline: {by_road_type: {town: town, market: town, other: woods}}
  things:
    buildings_left: &terrace
      count:
        by_road_type:
          town: {choice: {3: 1, 18: 7}}
          suburb: {choice: {0: 1, 10: 4}}
          market: 18
          car_park: 4
          country: {choice: {0: 3, 2: 1}}
          motorway: 0
      tries: 4
      model:
        by_road_type:
          town: {choice: {house: 6, shop: 10, office: 4, shed: 0.5, church: 0.6}}
          market: {choice: {house: 1, shop: 5, shed: 0.3}}
          car_park: {choice: {shed: 5, office: 1}}
          other: {choice: {house: 8, shed: 1.5, office: 1.5}}
      zone: frontage
      side: left
      row_from_m: -12
      along_m:
        by_road_type:
          town: {choice: {0: 12, 1.5: 1, 6: 1, 15: 1}}
          market: {choice: {0: 5, 1.5: 1}}
          other: {log_uniform: [1, 25]}
      across:
        by_road_type:
          town: {choice: {0: 9, 0.1: 1, 0.4: 2}}
          market: 0
          car_park: {uniform: [0.3, 1]}
          other: {uniform: [0.3, 1]}
      scale: {uniform: [0.92, 1.12]}
    buildings_right: {<<: *terrace, side: right}
    side_buildings_left: &side_terrace
      count: {by_road_type: {town: 8, market: 8, suburb: 6, other: 0}}
      tries: 1
      model: {choice: {house: 3, shop: 2, office: 1}}
      road: left
      zone: frontage
      row_from_m: 12
      along_m: {by_road_type: {suburb: {uniform: [2, 10]}, other: 0.1}}
      across: {by_road_type: {suburb: 0.5, other: 0}}
    side_buildings_right: {<<: *side_terrace, road: right}
    garden_walls:
      count:
        by_road_type:
          town: {choice: {0: 1, 16: 5}}
          market: 0
          car_park: {choice: {0: 3, 8: 2}}
          other: 22
      model:
        by_road_type:
          country: {choice: {wall: 1, fence: 2, hedge: 4}}
          motorway: guard_rail
          other: {choice: {wall: 3, fence: 4, hedge: 2}}
      zone: frontage
      row_from_m: 2
      tries: 1  # only where no building stands
      along_m: {by_road_type: {motorway: 0, other: {choice: {0: 5, 2.5: 1}}}}
      across: 0
    kerb_railings:
      count: {by_road_type: {town: {choice: {0: 4, 4: 1}}, suburb: {choice: {0: 3, 4: 1}}, other: 0}}
      tries: 1
      model: fence
      variant: {choice: {0.01: 1, 0.17: 1, 0.51: 1, 0.67: 1}}
      row_from_m: 7
      along_m: {choice: {0: 3, 6: 1}}
      across: 0.02
      scale: {uniform: [0.7, 0.85]}
    median_barriers:
      count: {by_road_type: {motorway: 16, other: 0}}
      tries: 1
      model: guard_rail
      zone: median
      side: right
      row_from_m: -4
      along_m: 0.05
      across: 0.8
    median_signs:
      count: {by_road_type: {motorway: {chance: 0.6}, town: 3, other: 0}}
      tries: 2
      model: {by_road_type: {motorway: gantry, other: {choice: {island_sign: 2, sign: 1}}}}
      zone: median
      along_m: {uniform: [10, 70]}
      across: 0
    lamps:
      count: {by_road_type: {country: 0, other: 8}}
      tries: 4
      model: street_lamp
      row_from_m: -8
      along_m: {uniform: [12, 32]}
      across: {choice: {0.03: 2, 0.8: 1}}
    power_line:
      count: {by_road_type: {town: 0, motorway: 0, car_park: 0, other: {choice: {0: 1, 4: 1}}}}
      tries: 1
      model: utility_pole
      side: right
      row_from_m: 9
      along_m: 29.7
      across: 0.6
    junction_lights:
      count: {by_road_type: {town: {choice: {0: 1, 4: 4}}, suburb: {choice: {0: 2, 2: 1}}, other: 0}}
      tries: 3
      model: traffic_light
      along_m: {uniform: [0.3, 4]}
      across: 0.03
      place: {before: junction}
    parked_cars:
      count:
        by_road_type:
          motorway: 0
          country: 0
          car_park: 0
          other: {choice: {0: 3, 3: 2, 8: 1}}
      tries: 6
      model: {choice: {car: 12, van: 2, motorcycle: 0.3, scooter: 0.4}}
      zone: road
      row_from_m: 3
      along_m: {log_uniform: [0.7, 25]}
      across: 0.98
      heading_deg: {normal: [0, 2], within: [-6, 6]}
    bay_parking: &bays
      count: {by_road_type: {car_park: 26, other: 0}}
      tries: 2
      model: {choice: {car: 10, van: 1}}
      zone: frontage
      row_from_m: 2
      along_m: {choice: {0.6: 3, 0.8: 2, 3.2: 2, 8: 0.5}}
      across: {uniform: [0, 0.04]}
      heading_deg: {choice: {88: 1, 92: 1, -89: 1, -92: 1}}
    bay_lines:
      <<: *bays
      tries: 1
      model: parking_bay
      along_m: 2.4
      across: 0
      heading_deg: 0
    backdrop:
      count: {by_road_type: {town: 12, market: 8, other: 22}}
      tries: 2
      model:
        by_road_type:
          town: {choice: {wood: 2, house: 1, office: 2}}
          market: {choice: {wood: 1, house: 1, office: 1}}
          other: {choice: {wood: 8, house: 1, shed: 1}}
      zone: backland
      along_m: {uniform: [10, 240]}
      across: {log_uniform: [0.01, 0.8]}
      heading_deg: {choice: {90: 2, -90: 2, 0: 1}}
      scale: {uniform: [0.9, 1.4]}
    bicycles:
      count: {by_road_type: {motorway: 0, country: 0, other: {poisson: 1.2}}}
      tries: 6
      model: {choice: {racked_bicycle: 4, bicycle: 1, scooter: 1}}
      along_m: {uniform: [6, 40]}
      across: {choice: {0.05: 1, 0.95: 2}}
      heading_deg: {normal: [0, 35], within: [-100, 100]}
      beside: {chance: 0.5}
    clutter:
      count: {by_road_type: {motorway: {poisson: 1}, country: {poisson: 2}, other: {poisson: 12}}}
      tries: 6
      model:
        by_road_type:
          motorway: pole
          country: {choice: {pole: 1, bush: 4, bollard: 1}}
          market: {choice: {stall: 6, board: 3, pole: 2, bin: 1, billboard: 1}}
          other:
            choice: {pole: 2.5, bollard: 5, bin: 2, bench: 0.5, board: 1.5, cabinet: 1.5,
                     shelter: 0.4, bush: 0.7, billboard: 0.7, bench_sitter: 0.3}
      along_m: {uniform: [5, 60]}
      across: {choice: {0.03: 4, 0.2: 1, 0.6: 1, 0.97: 2}}
      scale: {uniform: [0.9, 1.15]}
    crossing_traffic: &crossing_traffic
      count: {poisson: 0.9}
      tries: 1
      model: &vehicles {choice: {car: 24, van: 5, truck: 1.5, bus: 2, motorcyclist: 1.5}}
      road: left
      zone: road
      along_m: {uniform: [-9, 12]}
      across: {uniform: [0.4, 0.6]}
      heading_deg: {normal: [0, 14], within: [-40, 40]}
      speed_mps: {uniform: [3, 9]}
    crossing_traffic_right: {<<: *crossing_traffic, road: right}
    cyclists:
      count: {by_road_type: {motorway: 0, market: {poisson: 2.5}, other: {poisson: 1.3}}}
      tries: 6
      model: {by_road_type: {market: {choice: {cyclist: 1, motorcyclist: 1}}, other: cyclist}}
      zone: road
      along_m: {log_uniform: [6, 45]}
      across: {uniform: [0.4, 0.95]}
      heading_deg: {normal: [0, 9], within: [-40, 40]}
      speed_mps: {uniform: [3, 7]}
    garden_trees:
      count: {by_road_type: {town: {poisson: 9}, market: {poisson: 3}, other: {poisson: 16}}}
      tries: 1  # many on open land, and few among buildings
      model: {choice: {tree: 3, bare_tree: 4, conifer: 1, bush: 3}}
      zone: frontage
      along_m: {uniform: [6, 100]}
      across: {log_uniform: [0.03, 1]}
      heading_deg: {uniform: [-180, 180]}
      scale: {uniform: [0.8, 1.5]}
    island_plants:
      count: 5
      tries: 1
      model: {choice: {bush: 4, tree: 1, bare_tree: 1, direction_sign: 1}}
      road: roundabout
      along_m: {uniform: [0, 80]}
    jaywalkers: &people
      count: {by_road_type: {motorway: 0, market: {poisson: 7}, other: {poisson: 0.7}}}
      tries: 8
      model: person
      zone: road
      along_m: {log_uniform: [4, 40]}
      heading_deg: {uniform: [-180, 180]}
      scale: {normal: [1, 0.055], within: [0.85, 1.15]}
      girth: {uniform: [0.92, 1.1]}
      beside: {chance: 0.25}
      speed_mps: {choice: {0: 2, 1: 1, 1.3: 3, 1.6: 2}}
    pedestrians:
      <<: *people
      count:
        by_road_type:
          town: {choice: {0: 0.3, 3: 2, 8: 3, 14: 2}}
          market: {choice: {10: 1, 20: 1}}
          motorway: 0
          country: {chance: 0.3}
          other: {choice: {0: 1, 2: 2, 6: 2}}
      zone: pavement
      along_m: {log_uniform: [6, 45]}
    people_busy:
      count: &a_few {by_road_type: {motorway: 0, country: 0, other: {poisson: 0.5}}}
      tries: 4
      age: adult
      posture: {choice: {running: 3, bending: 2, crouching: 1, sitting: 0.5}}
      along_m: {log_uniform: [2.5, 40]}
      heading_deg: {uniform: [-180, 180]}
    people_far:
      <<: *people
      count: {by_road_type: {town: {poisson: 3}, market: {poisson: 5}, other: 0}}
      tries: 2
      zone: pavement
      along_m: {uniform: [45, 100]}
    people_wheeling:
      count: *a_few
      tries: 4
      model: {choice: {pram_pusher: 3, wheelchair_pusher: 0.5, wheelchair_user: 1}}
      along_m: {log_uniform: [4, 40]}
      heading_deg: {choice: {0: 1, 180: 1}}
    road_marks:
      count: {by_road_type: {motorway: 1, country: 2, other: {poisson: 9}}}
      tries: 4
      model:
        by_road_type:
          town: {choice: {patch: 3, manhole: 2, arrow: 4}}
          country: patch
          market: {choice: {patch: 3, manhole: 1}}
          other: {choice: {patch: 3, manhole: 2, arrow: 2}}
      zone: road
      along_m: {uniform: [3, 45]}
    road_signs:
      count: {by_road_type: {motorway: {poisson: 1.5}, country: {poisson: 1.5}, other: {poisson: 7}}}
      tries: 4
      model: {choice: {sign: 5, direction_sign: 2}}
      along_m: {uniform: [6, 60]}
      across: {choice: {0.05: 3, 0.5: 1, 0.95: 1}}
      heading_deg: {choice: {0: 4, 180: 3, 25: 1, 160: 1}}
      scale: {by_road_type: {motorway: {uniform: [1.4, 2]}, other: {uniform: [0.9, 1.2]}}}
    roundabout_traffic:
      <<: *crossing_traffic
      count: {poisson: 2}
      model: {choice: {car: 5, van: 1}}
      road: roundabout
      along_m: {uniform: [0, 80]}
      heading_deg: 0
    street_trees:
      count: {by_road_type: {motorway: 0, other: {choice: {0: 4, 2: 2, 5: 1}}}}
      tries: 4
      model: {choice: {tree: 3, bare_tree: 3}}
      along_m: {uniform: [8, 80]}
      across: 0.05
      heading_deg: {uniform: [-180, 180]}
      scale: {uniform: [0.9, 1.3]}
    traffic:
      count: {by_road_type: {motorway: {poisson: 10}, country: {poisson: 1.5}, other: {poisson: 3.6}}}
      tries: 8
      model: *vehicles
      zone: road
      along_m: {log_uniform: [7, 90]}
      across:
        by_road_type:
          motorway: {choice: {0.1: 1, 0.5: 1, 0.9: 1}}
          other: {uniform: [0.35, 0.75]}
      heading_deg:
        by_road_type:
          market: {normal: [0, 12], within: [-40, 40]}
          other: {normal: [0, 3], within: [-12, 12]}
      speed_mps: {uniform: [6, 14]}

look:
  shadow_texels: 512
  light:
    noon: &day
      weight: 5
      sun: {uniform: [0.7, 1.7]}
      sun_elevation_deg: {log_uniform: [11, 70]}
      sun_azimuth_deg: {uniform: [-180, 180]}
      sun_warmth: {uniform: [0.05, 0.35]}
      sky: {uniform: [0.35, 0.85]}
      sky_blueness: {uniform: [0.4, 1]}
      clouds: {uniform: [0, 0.7]}
      cloud_shift: {uniform: [0, 100]}
      fog_per_km: {log_uniform: [0.1, 1]}
      shadow_blur_m: {uniform: [0.055, 0.085]}
      contact: {uniform: [0.85, 1]}
      gloss: {uniform: [0.8, 1.6]}
      occlusion: 1
      bounce: {uniform: [0.15, 0.45]}
    overcast: &grey
      <<: *day
      weight: 2.5
      sun: 0
      sun_warmth: {uniform: [0, 0.1]}
      sky_blueness: {uniform: [0, 0.4]}
      clouds: {uniform: [0.75, 1]}
      wetness: {choice: {0: 5, 0.5: 1}}
    fog:
      <<: *grey
      weight: 0.25
      fog_per_km: {log_uniform: [6, 30]}
      headlamps: 0.03
    rain:
      <<: *grey
      weight: 0.5
      sky: {uniform: [0.15, 0.4]}
      fog_per_km: {log_uniform: [1, 6]}
      wetness: {uniform: [0.6, 1]}
      rain: {uniform: [0.1, 0.7]}
      headlamps: 0.03
    snow:
      <<: *grey
      weight: 0.25
      fog_per_km: {log_uniform: [1, 10]}
      snow: {uniform: [0.4, 0.9]}
      snowfall: {uniform: [0, 0.5]}
    dusk:
      <<: *day
      weight: 2
      sun: {choice: {0: 3, 0.05: 1, 0.15: 1, 0.3: 1}}
      sun_elevation_deg: {uniform: [3, 14]}
      sun_warmth: {uniform: [0, 1]}
      sky: {log_uniform: [0.05, 0.2]}
      clouds: {uniform: [0.2, 0.95]}
      lamps: {choice: {0: 3, 0.02: 1}}
      windows: {log_uniform: [0.002, 0.05]}
      headlamps: {uniform: [0, 0.03]}
    night:
      <<: *grey
      weight: 0.8
      sky: {log_uniform: [0.0002, 0.0008]}
      sky_blueness: {uniform: [0.5, 1]}
      clouds: {uniform: [0, 0.7]}
      lamps: {uniform: [0.012, 0.05]}
      windows: {uniform: [0.005, 0.02]}
      headlamps: {uniform: [0.02, 0.05]}
      own_headlamps: {uniform: [0.02, 0.05]}
      wetness: {choice: {0: 3, 0.9: 1}}
  paints:
    road:
      hue_deg: {choice: {5: 1, 30: 3, 60: 0.5, 220: 3}}
      saturation: {log_uniform: [0.015, 0.2]}
      value: {uniform: [0.28, 0.6]}
      pattern: {choice: {asphalt: 2, worn_asphalt: 4, broken_asphalt: 5, setts: 0.4, concrete: 0.3}}
      variant: &any {uniform: [0, 1]}
    pavement:
      hue_deg: {choice: {8: 1, 30: 3, 50: 1, 220: 2}}
      saturation: {log_uniform: [0.015, 0.25]}
      value: {uniform: [0.3, 0.64]}
      pattern: {choice: {slabs: 3, setts: 1.5, asphalt: 2, worn_asphalt: 1}}
    terrain:
      hue_deg: {uniform: [50, 105]}
      saturation: {uniform: [0.3, 0.7]}
      value: {uniform: [0.28, 0.45]}
      pattern: grass
    dirt:
      hue_deg: {uniform: [18, 42]}
      saturation: {uniform: [0.15, 0.5]}
      value: {uniform: [0.35, 0.62]}
      pattern: dirt
    marking: {hue_deg: 50, saturation: 0.03, value: {uniform: [0.7, 0.98]}, pattern: worn_paint}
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
      saturation: {choice: {0.03: 5, 0.3: 2, 0.7: 2.5}}
      value: {log_uniform: [0.1, 0.92]}
      variant: *any
    wall:
      hue_deg: {choice: {8: 2, 16: 3, 25: 3, 34: 4, 45: 4, 55: 1, 150: 0.4, 210: 1}}
      saturation: {uniform: [0, 0.45]}
      value: {uniform: [0.25, 0.97]}
      pattern: {choice: {brick: 4, stone: 2, plaster: 3, concrete: 1, boards: 0.3}}
      variant: *any
    trim:
      hue_deg: {choice: {0: 1, 45: 3, 150: 1, 215: 2}}
      saturation: {choice: {0.05: 4, 0.2: 2, 0.6: 1}}
      value: {uniform: [0.12, 0.95]}
      pattern: plaster
      variant: *any
    board:
      hue_deg: {uniform: [0, 360]}
      saturation: {choice: {0.05: 2, 0.5: 1, 0.85: 2}}
      value: {log_uniform: [0.1, 0.9]}
    lettering:
      hue_deg: {uniform: [0, 60]}
      saturation: {choice: {0: 3, 0.8: 1}}
      value: {choice: {0.12: 1, 0.95: 4}}
      variant: *any
    sheet: {value: {uniform: [0.8, 1]}, variant: *any}
    foliage:
      hue_deg: {uniform: [40, 115]}
      saturation: {uniform: [0.3, 0.7]}
      value: {uniform: [0.22, 0.5]}
      pattern: leaves
      variant: *any
    metal:
      hue_deg: {choice: {0: 1, 140: 2, 215: 4}}
      saturation: {choice: {0.05: 7, 0.6: 1}}
      value: {log_uniform: [0.1, 0.75]}

sensor:
  blur_px: {uniform: [0.15, 0.55]}
  vignetting: {uniform: [0, 0.35]}
  auto_exposure: 1
  exposure: {normal: [0.21, 0.12], within: [0.05, 0.42]}
  longest_exposure: {log_uniform: [3, 8]}
  most_auto_gain: 4
  auto_white_balance: {uniform: [0.1, 0.6]}
  red_gain: {normal: [1, 0.04], within: [0.88, 1.12]}
  blue_gain: {normal: [1, 0.04], within: [0.88, 1.12]}
  gain: 1
  full_well_e: {log_uniform: [8000, 60000]}
  read_noise_e: 10
  gamma: 1.8

labels:
  visible_min_pixels: 50
