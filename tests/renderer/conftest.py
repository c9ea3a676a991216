import pytest

from framegate.renderer import Program, StreetRenderer


@pytest.fixture
def renderer_of():
    """A renderer of a small, bare street; each keyword adds to one section of its program."""

    def build(**sections):
        base = {"camera": {"width": 96, "height": 64}, "scene": {"things": {}}}
        merged = {name: base.get(name, {}) | sections.get(name, {}) for name in base | sections}
        return StreetRenderer(Program.model_validate(merged))

    return build
