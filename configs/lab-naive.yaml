# `lab` with no noise, one light and one white van. It passes the gate, and trains a poor detector.
extends: lab

camera: {height_m: 1.4, pitch_deg: 1, roll_deg: 0, yaw_deg: 0, across: -0.25}

scene:
  road_width_m: 8
  pavement_width_m: 2.5
  things:
    buildings: null
    poles: null
    trees: null
    vehicles: {count: 1, model: van, variant: 0, side: right, along_m: {uniform: [18, 30]}, across: 1}

look:
  light:
    day:
      sun: 0.8
      sun_elevation_deg: 50
      sun_azimuth_deg: 150
      sun_warmth: 0.1
      sky: 0.45
      sky_blueness: 0.7
  paints:
    road: {value: 0.45}
    top: {hue_deg: 0, saturation: 0.8, value: 0.7}
    bottom: {hue_deg: 220, saturation: 0.6, value: 0.3}
    vehicle: {hue_deg: 0, saturation: 0, value: 0.95}

sensor: {blur_px: 0, noise: false, auto_exposure: 0, exposure: 1, gain: 1}
