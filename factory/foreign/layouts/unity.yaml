# Unity Perception's SOLO output, for one camera whose id is "camera", with the labellers' default ids.
# Paths are from `root`, and `root` is from this file. {step} matches any text in a name.
root: .

image:
  files: "sequence.{sequence}/step{step}.camera.png"
depth:
  files: "sequence.{sequence}/step{step}.camera.Depth.exr"
  channels: R
  meaning: planar              # the default; write range if `measurementStrategy` is Range or absent
  unit_m: 1
  empty: 0
semantic:
  files: "sequence.{sequence}/step{step}.camera.semantic segmentation.png"
  # classes: {"#000000": background, "#0000ff": crate}   # then any other colour is refused
instance:
  files: "sequence.{sequence}/step{step}.camera.instance segmentation.png"
  background: ["#000000"]
boxes:
  format: unity
  files: "sequence.{sequence}/step{step}.frame_data.json"

camera:
  intrinsics:
    files: "sequence.{sequence}/step{step}.frame_data.json"
    key: captures.0.matrix
    form: opengl
  pose:
    files: "sequence.{sequence}/step{step}.frame_data.json"
    position: captures.0.position
    quaternion: captures.0.rotation
    axes: unity

# ground: {classes: [floor]}   # needs the classes
# splits: {train: ["sequence.?/*", "sequence.??/*"], test: ["sequence.1??/*"]}
lineage: "{sequence}"          # frames that share this must share a split
