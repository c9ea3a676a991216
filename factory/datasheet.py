"""The files that describe a sealed release to people and to other tools."""

import json

from framegate.factory.store.release import RELEASED, Release, Seal, split_totals


def datasheet_files(release: Release, seal: Seal) -> dict[str, bytes]:
    """By their names in the folder. `seal` lists every other file, and is not on disk yet."""
    totals, form = split_totals(seal.batches), release.header.form
    lines = [
        "---",
        *([f"license: {json.dumps(seal.licence)}"] if seal.licence else []),
        "configs:",
        "- config_name: default",
        "  data_files:",
        *(f'  - {{split: "{name}", path: "{RELEASED}/*/{name}.parquet"}}' for name in totals),
        "---",
        "",
        "# A framegate release",
        "",
        f"{seal.frames:,} synthetic frames of {form.width}x{form.height} pixels, with "
        f"{', '.join(form.fields)}. {seal.repeats:,} of them repeat an earlier image, as the "
        "declared sensor explains.",
        "",
        "| Split | Frames |",
        "|---|---|",
        *(f"| {name} | {count:,} |" for name, count in totals.items()),
        "",
        "`run.json` holds the program. `framegate verify` checks every file and replays frames.",
    ]
    return {"README.md": "\n".join([*lines, ""]).encode()}
