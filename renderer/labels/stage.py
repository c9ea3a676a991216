"""The label stage: maps from what the camera sees, and a row for each object."""

import numpy as np

from framegate.renderer.data.outputs import OUTPUTS
from framegate.renderer.data.scene import Scene
from framegate.renderer.frame import OBJECT, Array, Frame, blank_rows
from framegate.renderer.labels.maps import OPTIONAL_MAPS, label_pixels
from framegate.renderer.labels.objects import ObjectLabels
from framegate.renderer.raster.triangles import Geometry
from framegate.renderer.raster.view import FACE, View
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.labels import Labels


class LabelStage:
    def __init__(self, labels: Labels, camera: CameraSection, geometry: Geometry) -> None:
        self._meshes, self._size = geometry.meshes, (camera.height, camera.width)
        self._distance_map = camera.lens.lens_model.distance_map
        self._optional = {
            name: OPTIONAL_MAPS[name]
            for name in labels.fields() - {self._distance_map}
            if name in OPTIONAL_MAPS
        }
        self._objects = ObjectLabels(labels.visible_min_pixels, camera, geometry)

    def maps(self, scene: Scene, view: View) -> tuple[Array, Array, Array, Array]:
        """Distances, ids and classes; and by id, a row of `OBJECT` with its box and pixels."""
        names = self._distance_map, "instance", "semantic"
        distance_mm, instance, semantic = (np.empty(self._size, OUTPUTS[n].dtype) for n in names)
        seen = blank_rows(len(scene.instances) + 1, OBJECT)
        label_pixels(view, self._meshes, scene.instances, (distance_mm, instance, semantic), seen)
        return distance_mm, instance, semantic, seen

    def __call__(self, scene: Scene, view: View) -> Frame:
        """A frame that lacks only its image and its record."""
        distance_mm, instance, semantic, seen = self.maps(scene, view)
        objects = self._objects(scene, view, distance_mm, seen)
        frame = Frame(None, None, instance, semantic, scene.camera, objects)
        setattr(frame, self._distance_map, distance_mm)
        for name, fill in self._optional.items():
            values = np.zeros((*self._size, *OUTPUTS[name].channels), OUTPUTS[name].dtype)
            fill(view, np.zeros(1, FACE), values)
            setattr(frame, name, values)
        return frame
