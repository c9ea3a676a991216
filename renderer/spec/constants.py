"""The constants of the picture that a program declares. docs/picture.md gives their formulas.

The renderer and the witness both read these, and share nothing else about how a pixel is made.
"""

NEAR_M = 0.05

# From a pixel's centre, in columns and rows. Labels use the first; their mean is the centre too.
SAMPLE_OFFSETS = ((0.0, 0.0), (0.125, -0.375), (0.25, 0.25), (-0.375, 0.125))

# A lens is followed out from its axis in steps, along several azimuths. It ends one step short of
# where its picture grows by less than a share of the first step, or lies more first steps out.
LENS_STEP_DEG = 0.5
LENS_AZIMUTHS = 16
LENS_LEAST_SLOPE = 0.05
LENS_FURTHEST = 1e7
LEAST_PIXEL_RAD = 1e-7  # for levels of detail; a pixel at a panorama's pole spans next to nothing

# An amodal box holds points along each edge that a lens can bend. They are this far apart at most,
# as a share of the nearer end's distance, unless that needs more than so many pieces.
OUTLINE_STEP = 0.02
OUTLINE_MOST_PIECES = 32
# Under a rolling shutter, a point is projected again at the instant of its row, so many times.
SHUTTER_ROUNDS = 4

# The ego vehicle's built-in shapes: ellipsoids, as a centre and radii in the camera's frame.
EGO_SHAPES = (
    ("bonnet", (0.0, 0.62, 0.9), (1.15, 0.2, 1.2)),
    ("bumper", (0.0, 0.21, -0.06), (0.95, 0.16, 0.2)),
)
EGO_GLOSS = 0.5
EGO_NEAR_M = 0.001  # it is clipped at this depth, below which a stored depth would be 0

# Placing.
GROUND_HALF_SIDE_M = 4000.0
UPRIGHT_FOOT_M = 1.2  # on a road that climbs, what has a shorter foot stands upright
TOUCH_M = 0.001  # things may overlap, or overhang their zone, by this much

# A decal, such as a road marking, counts as nearer than it is by this share for each of its layers.
DECAL_BIAS = 2.0**-17

# A coarser level of detail is used only where no point of it is further than this from the full
# mesh, or the reverse, and only once the mesh's radius spans under so many pixels.
DETAIL_ERROR_PX = 0.5
DETAIL_RADIUS_PX = (48.0, 14.0)
DETAIL_MOST_RADIUS_M = 2.5

# Textures: a pixel spans from 1 to 2 texels, divided by this, along each axis.
TEXEL_FIT = 1.5
# A normal map is not used on a triangle that covers less of it, as a share of its edges' squares.
LEAST_UV_AREA = 1e-9

# Shadows.
SHADOW_CASCADE_RATIO = 4.0
SHADOW_LEAD = 0.35  # a cascade's middle lies this many of its widths along the line of sight
SHADOW_BORDER_TEXELS = 3.0
SHADOW_LIFT_TEXELS = 1.5  # along the normal, so that a flat surface cannot shade itself

# Light.
SUN_WARMING = (0.3, -0.1, -0.6)
HORIZON_BRIGHTNESS = 1.5
ZENITH_BLUEING = (-0.7, -0.42, 0.1)
HORIZON_BLUEING = 0.35  # as a share of the zenith's
SKY_KNEE = 0.25
GROUND_BOUNCE = 0.12
LAMP_COLOUR = (1.0, 0.8, 0.55)
LAMP_POWER = 50.0
LAMP_REACH_M = 25.0
# The nearest lamps to a point ahead of the camera cast shadows, each from a map that looks down.
LAMP_SHADOWS = 4
LAMP_SHADOW_LEAD_M = 15.0
LAMP_SHADOW_ASIDE_M = (0.01, 0.02)  # moves that point, so that no two lamps tie
LAMP_SHADOW_TEXELS = 320
LAMP_SHADOW_SPREAD = 3.5  # the tangent of half its angle
LAMP_SHADOW_LIFT_M = 0.2
LAMP_SHADOW_NEAR_M = 0.5  # what is less far below the lamp is lit
HEADLAMP_COLOUR = (1.0, 0.95, 0.85)
HEADLAMP_POWER = 250.0
HEADLAMP_REACH_M = 45.0
HEADLAMP_HEIGHT_M = 0.65
HEADLAMP_SOFTNESS_M = 6.0
HEADLAMP_DIP = 12.0  # its beam ends one part in so many above the level
HEADLAMP_SPILL = 0.06
OWN_HEADLAMPS_AHEAD_M = 2.0
# Large things hide the sky from a lattice of points on the map.
CANYON_PITCH_M = 2.0
CANYON_POINTS = 128  # a side
CANYON_REACH_M = 30.0
CANYON_LIFT_M = 4.0  # a surface is looked up so far out along its normal
CANYON_MOST = 0.8
WALL_COLOUR = (1.1, 1.0, 0.85)
WALL_LIGHT = (0.5, 0.25)  # the shares of the sky's and the sun's light on a typical wall
SUN_DISC = (60.0, 0.008)  # its radiance over `sun`, and its radius in radians
SUN_AUREOLE = (3.0, 0.025)
CONTACT_MARGIN_M = 0.25
CONTACT_SPREAD = 1.3
CONTACT_HEIGHT_M = 0.5
CONTACT_WIDE_M = 0.7  # `occlusion` deepens one whose radii are over this, and fully at twice
CONTACT_AXIS_WEIGHTS = (1.0, 1.001, 1.002)  # so that no round angle leaves two axes equally upright
FRESNEL_FLOOR = 0.08
HIGHLIGHT = 0.5
CLOUD_SCALE = 0.12
CLOUD_BEND = 0.15
CLOUD_EDGE = 4.0
SKY_HAZE_M = 100.0
# A picture of the sky: how far its horizon is from the texture's middle, as a share of the side;
# and the radiance of a white texel, over the light's `sky`.
SKY_PICTURE_RADIUS = 0.49
SKY_PICTURE_RANGE = 64.0

# Weather.
WET_DARKENING = 0.5
WATER_FLOOR = 0.02  # what it reflects face on
WET_HEIGHT_M = 1.5  # from the ground under the camera; what is further reflects nothing
# The mirror image is a picture from below the ground: its size, and its focal lengths.
MIRROR_SIZE, MIRROR_FOCAL_PX = (512, 48), (180.0, 80.0)
MIRROR_LEAST_AHEAD = 0.0123
SNOW_ALBEDO = 0.8
# Each cell of a grid may hold one particle: the cell's width and height, the largest particle's,
# the rows in which it slants by one column, and its greatest opacity. In pixels at 360 rows.
RAIN_CELLS, SNOW_CELLS = (5, 26, 1, 18, 7, 0.3), (9, 9, 3, 3, 2**20, 0.9)
PARTICLE_LIGHT = (1.2, 0.004)  # times the horizon's colour and a lamp's

# The sensor.
BLUR_REACH_SD = 2.5
METER_GRID = (6, 4)  # columns, rows
LIGHT_METER_FOV_DEG = 60  # a clip's meter has a pixel for each point of that grid
METER_FLOOR = 1e-6
MOST_WHITE_BALANCE = 2.0
NOISE_LEVELS = 8192  # equally likely quantiles of the unit normal
GAMMA_STEPS = 16384  # of the square root of the linear value
LUMA = (77, 150, 29)  # 256ths of red, green and blue
RAW_BLACK = 1024  # the raw values of no light and of a full well, in 14 bits
RAW_WHITE = 16383
TONE_WHITE = 1020  # the tone curve works on quarters of a grey level
MATRIX_ONE = 1024  # the colour matrix and the sharpening are rounded to these parts of 1

# The halos round a light: their radii, as shares of the picture's diagonal.
BLOOM_RADIUS = 0.008
GLARE_RADIUS = 0.1
LAMP_HEAD_M = 0.6  # a lamp is wholly hidden by what is twice as far in front of it

# A keypoint is hidden by anything more than its own flesh in front of it: face, then body.
KEYPOINT_DEPTH_M = (0.04,) * 5 + (0.14, 0.14, 0.1, 0.1, 0.08, 0.08, 0.22, 0.22) + (0.14,) * 4

# An object's `base_width_m` is that of this share of its height, which is under any wing mirror.
BASE_SHARE = 0.45

# Traffic.
ACCELERATION_MPS2 = 2.0
BRAKING_MPS2 = 3.0
TURNING_RADIUS_M = (4.5, 0.4)  # the least: of a vehicle, and of a person
STOP_LINE_M = 1.5  # before a traffic light
SIGNAL_REACH_M = 12.0  # a light controls the traffic that it faces this far to each side
SIGNAL_CYCLE = (("red", 8.0), ("green", 10.0), ("amber", 3.0))  # seconds
KERB_RAMP_M = 0.3  # what leaves the pavement comes down over this distance
PITCH_BUMPS = 1.618  # a vehicle pitches once in so many bounces
FULL_STRIDE_MPS = 0.8  # slower than this, a person's limbs swing less

# Flow is in whole parts of a pixel. A point is hidden by what is nearer by more than this share.
FLOW_PARTS = 256
FLOW_MOST_PX = 2**14
OCCLUSION_MARGIN = 0.01
SKY_M = 1e12  # the distance that stands for the sky's

# A lane line has a point at each whole metre along it, as far as this from the camera.
LANE_REACH_M = 100
