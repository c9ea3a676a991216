# Clips of a drive, with optical flow, a second camera and a lidar. docs/clips.md explains these keys.
extends: street
frames: 200
batch_size: 40

clip:
  length: 20
  rate_hz: 10
  turn: {choice: {straight: 6, left: 1, right: 1}}
  bounce_m: {uniform: [0.003, 0.015]}
  pitch_deg: {uniform: [0.05, 0.3]}
  bump_m: {uniform: [6, 14]}

camera:
  height_m: {uniform: [1.4, 1.7]}
  yaw_deg: {normal: [0, 1], within: [-3, 3]}
  across: {uniform: [-0.36, -0.28]}
  speed_mps: {uniform: [6, 12]}

rig:
  right: {left_m: -0.54}
  lidar: {ahead_m: -0.27, up_m: 0.2, lidar: {beams: 64, elevations_deg: [-24.8, 2]}}

labels: {flow: true, lanes: true}

scene:
  road_type: {choice: {town: 2, suburb: 1}}
  road_width_m: {uniform: [10, 13]}
  lane_width_m: 5
  centre_line: {choice: {dashed: 5, solid: 1, double: 1}}
  junction: {chance: 0.7}
  junction_at_m: {uniform: [22, 55]}
  junction_width_m: {uniform: [8, 12]}
  things:
    junction_lights: null
    signals:
      count: 2
      tries: 6
      model: traffic_light
      variant: {choice: {0.25: 1, 0.5: 0.3, 0.7: 2, 0.8: 2}}  # red, amber, and mostly green
      along_m: 1
      across: 0.03
      place: {before: junction}
    clutter:
      model:
        choice: {pole: 3, bollard: 5, bin: 3, bench: 1, board: 2, cabinet: 2, shelter: 0.5}
      along_m: {uniform: [5, 80]}
      across: {choice: {0.03: 3, 0.97: 2}}
    cyclists:
      across: {uniform: [0.55, 0.7]}
      turn: {choice: {straight: 4, right: 1}}
    traffic:
      count: {poisson: 4}
      along_m: {uniform: [14, 80]}
      speed_mps: {uniform: [8, 14]}
      across: {uniform: [0.34, 0.44]}
      heading_deg: 0
      turn: {choice: {straight: 2, left: 1, right: 1}}
    jaywalkers:
      along_m: {uniform: [16, 50]}
      heading_deg: {normal: [0, 12], within: [-30, 30]}
      speed_mps: {uniform: [1.1, 1.8]}
      place: {crossing: road}
    pedestrians:
      along_m: {uniform: [7, 60]}
      heading_deg: {choice: {0: 5, 180: 5, 90: 1}}
