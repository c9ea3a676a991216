"""The program: everything that a config declares about its frames, a section for each stage."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, SerializeAsAny, ValidationInfo, field_validator, model_validator

from framegate.renderer.classes import CLASSES, Classes
from framegate.renderer.spec.camera import CameraSection
from framegate.renderer.spec.classes import NO_MODELS, Class, check_classes, table_of
from framegate.renderer.spec.distributions import Name, Section
from framegate.renderer.spec.labels import LabelsSection
from framegate.renderer.spec.look import LookSection
from framegate.renderer.spec.models import MARKINGS
from framegate.renderer.spec.requirements import check_names
from framegate.renderer.spec.scene import DEFAULT_WORLD, SceneSection, scene_section_of
from framegate.renderer.spec.sensor import SensorSection

_NO_KEYS: Any = {}


class Program(Section):
    """With the code and three seeds, this decides a frame."""

    classes: dict[Name, Class] = Field(
        default={}, max_length=200, description="Your own, added to the built-in ones."
    )
    camera: CameraSection = CameraSection()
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
        return scene.seen_from(info.data["camera"]) if "camera" in info.data else scene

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

    def provides(self) -> frozenset[str]:
        """The `Frame` fields that the built-in renderer fills under this program."""
        made = self.labels.fields() - {"depth_mm"} | {self.camera.lens.lens_model.distance_map}
        return frozenset(filter(None, [*made, self.sensor.raw_output]))
