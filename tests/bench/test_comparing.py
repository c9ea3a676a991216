from copy import deepcopy

import numpy as np

from framegate.bench.comparing import differences
from framegate.factory import open_release


def test_nan_equals_itself_and_every_sensor_is_compared(short_drive):
    frame = deepcopy(open_release(short_drive)[0])
    frame.flow[0, 0] = np.nan
    other = deepcopy(frame)
    assert not differences([frame], [other])

    other.flow[0, 0] = 1
    other.rig["right"].depth_mm[0, 0] += 3
    other.rig["lidar"].points["ring"][0] += 1
    found = differences([frame], [other])
    assert found.keys() == {"flow", "rig.right.depth_mm", "rig.lidar.points.ring"}
    assert found["rig.right.depth_mm"].largest == 3
