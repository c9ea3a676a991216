"""The files that describe a sealed release to people and to other tools."""

import functools
import hashlib
import io
import json
import re
from collections import Counter
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template
from ruamel.yaml import YAML

from framegate.factory.protocol.history import amendments_of
from framegate.factory.protocol.labbook import LabBook
from framegate.factory.reports.croissant import croissant_of
from framegate.factory.reports.findings import Finding, add_results
from framegate.factory.run.plugins import BUILT_IN
from framegate.factory.store.release import RELEASED, Release, Seal, split_totals


class _Markdown(str):
    """Text that is not escaped."""


def datasheet_files(release: Release, seal: Seal) -> dict[str, bytes]:
    """By their names in the folder. `seal` lists every other file, and is not on disk yet."""
    croissant = json.dumps(croissant_of(release.header, seal), indent=1) + "\n"
    texts = {"README.md": _card(seal) + _body(release, seal), "croissant.json": croissant}
    return {name: text.encode(errors="backslashreplace") for name, text in texts.items()}


def _card(seal: Seal) -> str:
    """The header from which Hugging Face `datasets` takes the splits.

    Its cache goes by the folder's name and this header, not by the files. Without the digest it
    would serve the old frames after a run is extended, or another is made under the same name.
    """
    digest = hashlib.sha256("".join(span.digest for span in seal.batches).encode()).hexdigest()
    lines = [
        *([f"license: {_yaml(seal.licence, quoted=True).strip()}"] if seal.licence else []),
        "tags: [synthetic]",
        "configs:",
        "- config_name: default",
        f"  description: manifests {digest[:32]}",
        "  data_files:",
        *(
            f'  - {{split: "{name}", path: "{RELEASED}/*/{name}.parquet"}}'
            for name in split_totals(seal.batches)
        ),
    ]
    return "\n".join(["---", *lines, "---", "", ""])


@functools.cache
def _template() -> Template:
    environment = Environment(
        finalize=_as_text, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.from_string(Path(__file__).with_suffix(".md.jinja").read_text("utf-8"))


def _body(release: Release, seal: Seal) -> str:
    header, book = release.header, LabBook(release)
    findings: dict[str, Finding] = {}
    unchecked: Counter[str] = Counter()
    for span in seal.batches:
        verdict = book.standing(release.batch(span.first).verdict())
        add_results(findings, verdict.results)
        unchecked.update(verdict.not_checked)
    config = header.config | {"frames": seal.frames, "licence": seal.licence}
    return _template().render(
        header=header,
        seal=seal,
        spec=header.form,
        splits=split_totals(seal.batches),
        findings=findings,
        unchecked=unchecked,
        built_in=header.renderer == BUILT_IN,
        amendments=amendments_of(book),
        config=_fenced(_yaml(config)),
        markdown=_Markdown,
    )


def _as_text(value: object) -> str:
    """One line in which nothing is Markdown, HTML or the edge of a table's cell."""
    if isinstance(value, _Markdown):
        return value
    return re.sub(r"[\\`*_\[\]<>|&~$#!@]|:(?=/)", r"\\\g<0>", " ".join(str(value).split()))


def _fenced(yaml: str) -> _Markdown:
    fence = "`" * (1 + max(map(len, re.findall("`+", f"``\n{yaml}"))))
    return _Markdown(f"{fence}yaml\n{yaml}{fence}")


def _yaml(data: object, *, quoted: bool = False) -> str:
    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_style, writer.width = '"' if quoted else None, 2**20  # type: ignore[assignment]
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.dump(data, text)
    return text.getvalue()
