"""The Cityscapes label ids that `semantic` and an object's `label` hold."""

CLASSES = {
    "unlabelled": 0,
    "static": 4,
    "road": 7,
    "sidewalk": 8,
    "building": 11,
    "wall": 12,
    "fence": 13,
    "pole": 17,
    "traffic_light": 19,
    "traffic_sign": 20,
    "vegetation": 21,
    "terrain": 22,
    "sky": 23,
    "person": 24,
    "rider": 25,
    "car": 26,
    "truck": 27,
    "bus": 28,
    "motorcycle": 32,
    "bicycle": 33,
}
CLASS_NAMES = {label: name for name, label in CLASSES.items()}

ROAD, SIDEWALK, TERRAIN, SKY, PERSON, RIDER = (
    CLASSES[name] for name in ("road", "sidewalk", "terrain", "sky", "person", "rider")
)

# Classes from here up are countable: each one seen has an instance id and a row in `objects`.
FIRST_COUNTABLE = PERSON
COUNTABLE = tuple(name for name, label in CLASSES.items() if label >= FIRST_COUNTABLE)

KEYPOINTS = (
    "nose",
    *(
        f"{side}_{joint}"
        for joint in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)
