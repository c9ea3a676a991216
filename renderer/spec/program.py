"""The program: everything that a config declares about its frames, a section for each stage."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator, model_validator

from framegate.renderer.classes import CLASSES, Classes
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.classes import NO_MODELS, Class, check_classes, table_of
from framegate.renderer.spec.clip import ClipSection
from framegate.renderer.spec.distributions import Name, Section
from framegate.renderer.spec.labels import LabelsSection
from framegate.renderer.spec.look import LookSection
from framegate.renderer.spec.models import MARKINGS
from framegate.renderer.spec.requirements import check_names
from framegate.renderer.spec.rig import MAX_LIDAR_RAYS, MAX_SENSORS, Lidar, Mount, SensorName
from framegate.renderer.spec.scene import DEFAULT_WORLD, SceneSection, scene_section_of
from framegate.renderer.spec.sensor import SensorSection

_NO_KEYS: Any = {}
_LOWEST_SENSOR_M = 0.2


class Program(Section):
    """With the code and three seeds, this decides a frame."""

    classes: dict[Name, Class] = Field(
        default={}, max_length=200, description="Your own, added to the built-in ones."
    )
    camera: CameraSection = CameraSection()
    clip: ClipSection | None = Field(default=None, description="Makes clips in place of stills.")
    rig: dict[SensorName, Mount] = Field(
        default={}, max_length=MAX_SENSORS, description="More sensors, by names that you choose."
    )
    scene: SerializeAsAny[SceneSection] = _NO_KEYS
    look: LookSection = LookSection()
    sensor: SensorSection = SensorSection()
    labels: LabelsSection = LabelsSection()
    renderer: dict[str, Any] = Field(default={}, description="A plug-in renderer's own settings.")

    @field_validator("classes")
    @classmethod
    def _consistent(cls, classes: dict[str, Class]) -> dict[str, Class]:
        check_classes(classes)
        return classes

    @field_validator("scene", mode="before")
    @classmethod
    def _of_its_world(cls, scene: object) -> object:
        if not isinstance(scene, Mapping):
            return scene
        return scene_section_of(scene.get("world", DEFAULT_WORLD)).model_validate(scene)

    @field_validator("scene")
    @classmethod
    def _for_its_camera(cls, scene: SceneSection, info: ValidationInfo) -> SceneSection:
        if (camera := info.data.get("camera")) is None:
            return scene
        mounts = info.data.get("rig", {}).values()
        return scene.seen(camera.looks_aside or any(m.looks_aside(camera) for m in mounts))

    @field_validator("scene")
    @classmethod
    def _of_known_classes(cls, scene: SceneSection, info: ValidationInfo) -> SceneSection:
        if "classes" not in info.data:
            return scene
        known = [name for name in table_of(info.data["classes"]).ids if name not in NO_MODELS]
        for name, asset in scene.assets.items():
            if asset.label not in known:
                hint = f"; to add it, write `classes: {{{asset.label}: {{}}}}`"
                raise ValueError(
                    f"assets.{name}.label: {asset.label!r} is not one of {', '.join(known)}"
                    + hint * (asset.label not in NO_MODELS)
                )
        return scene

    @model_validator(mode="after")
    def _across_a_street(self) -> Self:
        if self.scene.world != "street" and self.camera.across != CameraSection().across:
            raise ValueError(f"camera.across: is for a street, and this is a {self.scene.world}")
        return self

    @model_validator(mode="after")
    def _requires_what_it_has(self) -> Self:
        check_names(self.scene.all_quotas(), self.scene.things, self.class_table, self.look.light)
        return self

    @model_validator(mode="after")
    def _has_a_next_step(self) -> Self:
        if self.labels.flow and not self.clip:
            raise ValueError("labels.flow: needs a `clip`, such as `clip: {length: 2}`")
        return self

    @model_validator(mode="after")
    def _can_be_stored(self) -> Self:
        if sum(lidar.beams * lidar.firings for lidar in self.lidars.values()) > MAX_LIDAR_RAYS:
            raise ValueError(
                f"rig: its lidars have over the limit of {MAX_LIDAR_RAYS:,} rays in all"
            )
        return self

    @model_validator(mode="after")
    def _above_the_ground(self) -> Self:
        tilt_deg = self.scene.steepest_deg + (self.clip.pitch_deg.high if self.clip else 0)
        for name, mount in self.rig.items():
            lowest_m = mount.lowest_m(self.camera, tilt_deg, is_aimed=self.scene.aims_the_camera)
            if lowest_m < _LOWEST_SENSOR_M:
                raise ValueError(
                    f"rig.{name}: can come under {_LOWEST_SENSOR_M} m above the ground, as "
                    f"camera.height_m can be {self.camera.height_m.low:g} and the camera or the "
                    "ground may tilt; raise either, or give `axes: vehicle`"
                )
        return self

    @property
    def steps(self) -> int:
        """Of a clip. A still is a clip of one step."""
        return self.clip.length if self.clip else 1

    @property
    def rig_cameras(self) -> dict[str, "Program"]:
        """For each of the rig's cameras, the program in which it is the only one."""
        return {
            name: self.model_copy(
                update={
                    "camera": mount.camera or self.camera,
                    "sensor": mount.sensor or self.sensor,
                    "labels": self.labels.model_copy(update={"lanes": False}),
                    "rig": {},
                }
            )
            for name, mount in sorted(self.rig.items())
            if not mount.lidar
        }

    @property
    def lidars(self) -> dict[str, Lidar]:
        return {name: mount.lidar for name, mount in sorted(self.rig.items()) if mount.lidar}

    @property
    def class_table(self) -> Classes:
        table, posed = table_of(self.classes), {"person"}
        for name, asset in self.scene.assets.items():
            if asset.content and asset.content.model.meshes["has_keypoints"].any():
                posed.add(name)
        more = {name for model, name in self.model_classes().items() if model in posed}
        return table.model_copy(update={"posed": [*table.posed, *sorted(more - set(table.posed))]})

    def marking_classes(self) -> set[str]:
        """Its own classes that hold nothing but paint on the road."""
        given = self.model_classes().items()
        others = {name for model, name in given if model not in MARKINGS}
        return {name for _, name in given} - others - set(CLASSES)

    def model_classes(self) -> dict[str, str]:
        """By model, the classes that this program decides. Other models have their own."""
        changed = {
            m: name for name, entry in self.classes.items() for m in sorted(entry.each_model)
        }
        return changed | {name: asset.label for name, asset in self.scene.assets.items()}

    def provides_to(self, camera: str, promised: frozenset[str]) -> frozenset[str]:
        """The fields of a camera of the rig, if the main camera has those that are promised."""
        left_out = self.provides() - promised | {"record"}
        return self.rig_cameras[camera].provides() - left_out

    def provides(self) -> frozenset[str]:
        """The `Frame` fields that the built-in renderer fills under this program."""
        made = self.labels.fields() - {"depth_mm"} | {self.camera.lens.lens_model.distance_map}
        return frozenset(filter(None, [*made, self.sensor.raw_output, "rig" * bool(self.rig)]))
