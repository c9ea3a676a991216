"""A copy of the source with some edits, as a later version might have them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

# Each is a file, how one of its lines starts, and lines to put before that one; or a new file,
# None, and its text.
KNOBS = [
    ("renderer/spec/sensor.py", "    gain: Dist", '    hum: Distribution = drawn(2, 0, 9, "")'),
    ("renderer/spec/scene.py", "    girth: Dist", '    hat: Distribution = drawn(1, 0, 9, "")'),
    ("renderer/spec/labels.py", "    visible_min_pixels:", "    unused: bool = False"),
]
MANIFEST_COLUMN = [
    ("factory/run/seeding.py", "    return rows", '    rows.more["shift"] = numbers % 3')
]
CATALOGUE = [
    ("renderer/classes.py", "BUILT_IN_CLASSES =", 'CLASSES |= {"horse": 26, "car": 29}'),
    ("renderer/spec/models.py", '    *("person", "cyclist"', '    "horse",'),
    ("renderer/models/catalogue.py", '    "bus": (', '    "horse": (heavy.bus, 1),'),
    ("renderer/data/library.py", '        ("layer", "i4")', '        ("age", "i4"),'),
    (
        "renderer/data/outputs.py",
        "FIELDS =",
        'OUTPUTS["normal"] = OUTPUTS["normal"]._replace(dtype="float32", channels=(2,))',
    ),
]
NEXT_GENERATOR = [("factory/run/generator.py", "def other_generator", "GENERATOR += 1")]


def python_with(edits, folder):
    """A function that runs Python on the edited source, and gives the finished process."""
    for package in ("bench", "configs", "factory", "gate", "renderer"):
        shutil.copytree(ROOT / package, folder / "framegate" / package)
    for name, start, line in edits:
        path = folder / "framegate" / name
        if start is None:
            path.write_text(line)
            continue
        assert path.read_text().count(f"\n{start}") == 1, (name, start)
        path.write_text(path.read_text().replace(f"\n{start}", f"\n{line}\n{start}"))
    paths = os.pathsep.join(map(str, (folder, Path(__file__).parent)))

    def python(*arguments):
        command, environment = [sys.executable, *arguments], os.environ | {"PYTHONPATH": paths}
        return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)

    return python
