seed: 2
frames: 4
splits: {train: 0.5, test: 0.5}
camera: {width: 48, height: 24}
scene:
  assets:
    wedge: {file: wedge.obj, label: truck, length_m: 3}
  things:
    wedges: {model: wedge, zone: road, side: right, along_m: {uniform: [7, 10]}, across: 0.4}
