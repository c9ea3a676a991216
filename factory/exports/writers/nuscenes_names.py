"""nuScenes' categories, attributes and levels of visibility, and which of them a class becomes."""

# In the order of lidarseg's indices. The devkit opens no dataset that has another name.
CATEGORIES = (
    *("noise", "animal"),
    *(f"human.pedestrian.{kind}" for kind in ("adult", "child", "construction_worker")),
    *(f"human.pedestrian.{kind}" for kind in ("personal_mobility", "police_officer")),
    *(f"human.pedestrian.{kind}" for kind in ("stroller", "wheelchair")),
    *(f"movable_object.{kind}" for kind in ("barrier", "debris", "pushable_pullable")),
    *("movable_object.trafficcone", "static_object.bicycle_rack"),
    *(f"vehicle.{kind}" for kind in ("bicycle", "bus.bendy", "bus.rigid", "car", "construction")),
    *(f"vehicle.emergency.{kind}" for kind in ("ambulance", "police")),
    *(f"vehicle.{kind}" for kind in ("motorcycle", "trailer", "truck")),
    *(f"flat.{kind}" for kind in ("driveable_surface", "other", "sidewalk", "terrain")),
    *("static.manmade", "static.other", "static.vegetation", "vehicle.ego"),
)
ATTRIBUTES = (
    *("vehicle.moving", "vehicle.stopped", "vehicle.parked"),
    *("cycle.with_rider", "cycle.without_rider"),
    *("pedestrian.sitting_lying_down", "pedestrian.standing", "pedestrian.moving"),
)
# Each with the visible fraction that it starts at. Their tokens count from 1.
VISIBILITY = {"v0-40": 0.0, "v40-60": 0.4, "v60-80": 0.6, "v80-100": 0.8}

_MANMADE = ("static", "building", "wall", "fence", "pole", "traffic_light", "traffic_sign")
_BY_CLASS = (
    {category.rpartition(".")[2]: category for category in CATEGORIES}
    | dict.fromkeys(_MANMADE, "static.manmade")
    | dict.fromkeys(("person", "pedestrian"), "human.pedestrian.adult")
    | {
        "rider": "vehicle.bicycle",
        "bus": "vehicle.bus.rigid",
        "traffic_cone": "movable_object.trafficcone",
        "road": "flat.driveable_surface",
        "ego_vehicle": "vehicle.ego",
    }
)


def category_of(name: str) -> str:
    """A class that has the last word of a category's name becomes that category."""
    return _BY_CLASS.get(name, "static.other")
