"""Reads a header of format 1 as one of format 2.

Format 1 stored no classes, names or codecs: they were those of the code that wrote it.
`format1.json` holds them, and must never change.
"""

import json
from pathlib import Path
from typing import Any

Plain = dict[str, Any]


def described(header: Plain) -> Plain:
    """The header, with all that format 1 left unsaid."""
    unsaid = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    form, config, clauses = header["form"], header["config"], unsaid["clauses"]
    outputs = {name: held for name, held in unsaid["maps"].items() if name in form["fields"]}
    recorded = "record" in form["fields"]
    return header | {
        "generator": 1,
        "seed": config["seed"],
        "siblings": config["siblings"],
        "form": form | {"outputs": outputs},
        "classes": unsaid["classes"],
        "draws": _draws(config, form["record"], unsaid),
        "clauses": clauses["always"] | clauses["with_a_record" if recorded else "without_one"],
    }


def _draws(config: Plain, record: Plain, unsaid: Plain) -> Plain:
    scene, look = config["scene"], config["look"]
    rows_first = sorted(
        scene["things"], key=lambda n: (scene["things"][n]["row_from_m"] is None, n)
    )
    things = {f"scene.things.{name}": scene["things"][name] for name in rows_first}
    lights = {f"look.light.{name}": group for name, group in sorted(look["light"].items())}
    weights = {path: group["weight"] for path, group in lights.items()}
    tables = {
        "camera": ("scene", {"camera": config["camera"]}),
        "scene": ("scene", {"scene": scene}),
        "counts": ("scene", things),
        "things": ("scene", things),
        "look": ("look", {"look": {"light": {"choice": weights}}}),
        "light": ("look", lights),
        "paints": ("look", {f"look.paints.{n}": look["paints"][n] for n in unsaid["paints"]}),
        "sensor": ("sensor", {"sensor": config["sensor"]}),
    }
    models = [*unsaid["names"]["model"], *sorted(scene["assets"])]
    names = unsaid["names"] | {"model": models, "light": list(lights)}
    draws = {}
    for table in filter(record.__contains__, tables):
        (seed, groups), columns = tables[table], [name for name, _, _ in record[table]]
        if "group" not in columns:  # a plug-in's own table
            continue
        draws[table] = {
            "seed": seed,
            "groups": {
                path: {column: group[column] for column in columns if column in group}
                for path, group in groups.items()
            },
            "names": {column: names[column] for column in columns if column in names},
        }
    return draws
