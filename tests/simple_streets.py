"""Settings that give the bundled street one straight, level town road."""

_KEYS = dict.fromkeys(("bend_deg", "grade", "camber", "median_m", "roundabout"), 0)
_KEYS |= {"road_type": "town", "drives_on": "right", "side_roads": "both"}
PLAIN_ROAD = {f"scene.{key}": value for key, value in _KEYS.items()}

# With little beyond the road, which takes a fraction of the time.
_FAR = ("backdrop", "garden_trees", "garden_walls", "people_far", "side_buildings_left")
SPARSE = {"things": dict.fromkeys((*_FAR, "side_buildings_right", "bay_parking", "bay_lines"))}
SPARSE_AND_PLAIN = SPARSE | {"detail": "plain", "skyline": "none"}
