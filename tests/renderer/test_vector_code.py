"""An innocent edit can stop the compiler from vectorising a loop, and no frame would show it."""

import json
import os
import subprocess
import sys

import pytest
from llvmlite import binding

# The loops over points or pixels that each function must keep in vectors. The rest of them look up
# tables, or are written in lanes.
LOOPS = {
    "normalise": 1,
    "apply_texture": 3,
    "locate": 1,
    "_aim": 1,
    "_find_sunlit": 2,
    "illuminate": 4,
    "_beam": 1,
    "reflect": 1,
    "_cloudy_sky": 2,
    "blur_row": 4,
    "_add_noise": 1,
    "_capture": 2,
    "label_pixels": 1,
}
COMPILE = """
import json, re
from numba.core import codegen
from framegate.renderer import Program, Seeds, StreetRenderer

found, finalize = {}, codegen.CPUCodeLibrary.finalize

def record(library):
    finalize(library)
    for function in library._final_module.functions:
        found[function.name] = len(re.findall("^vector.body", str(function), re.MULTILINE))

codegen.CPUCodeLibrary.finalize = record
StreetRenderer(Program(scene={"detail": "plain", "things": {}})).render(Seeds(1, 2, 3))
print(json.dumps(found))
"""


@pytest.mark.slow
@pytest.mark.skipif(not binding.get_host_cpu_features().get("avx2"), reason="this CPU has no AVX2")
def test_the_loops_over_pixels_compile_to_vector_code(tmp_path):
    cold = os.environ | {"FRAMEGATE_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", COMPILE], env=cold, capture_output=True, check=True
    )
    found = json.loads(done.stdout)
    for name, least in LOOPS.items():
        loops = [count for symbol, count in found.items() if f"{len(name)}{name}B" in symbol]
        assert max(loops) >= least, name
