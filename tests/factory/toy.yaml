seed: 7
frames: 50
batch_size: 20
splits: {train: 0.7, test: 0.3}
camera: {width: 48, height: 24, fx_px: 40}
