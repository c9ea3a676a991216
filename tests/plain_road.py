"""Settings that give the bundled street one straight, level town road."""

_KEYS = dict.fromkeys(("bend_deg", "grade", "camber", "median_m", "roundabout"), 0)
_KEYS |= {"road_type": "town", "drives_on": "right", "side_roads": "both"}
PLAIN_ROAD = {f"scene.{key}": value for key, value in _KEYS.items()}
