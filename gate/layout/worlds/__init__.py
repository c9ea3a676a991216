"""What must hold in each world. A module here has the name of its world, and two functions:

`ground(scene)` gives the rotation from a level ground to each frame's, about the origin.
`judge(proposed)` gives a `Judgement`.
"""
