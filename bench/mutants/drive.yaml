# Then six short clips, with flow, lane lines, a second camera and a lidar.
extends: drive
seed: 16091
frames: 24
clip: {length: 4, rate_hz: 2, adapt_steps: 3}
camera: {width: 128, height: 72}
rig: {lidar: {lidar: {beams: 16, firings: 128}}}
