"""A release's Croissant 1.0 metadata: its frame files, and a record set for each split."""

from functools import partial
from typing import Any

import numpy as np

from framegate.factory.store.batches import MANIFEST
from framegate.factory.store.release import RELEASED, SEAL, Header, Seal, split_totals
from framegate.factory.store.spec import FrameSpec

_TERMS = (
    *("citeAs", "column", "extract", "field", "fileProperty", "fileObject", "fileSet", "format"),
    *("includes", "isLiveDataset", "jsonPath", "key", "md5", "parentField", "path", "recordSet"),
    *("references", "regex", "repeated", "replace", "separator", "source", "subField", "transform"),
    *("equivalentProperty", "samplingRate"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
} | {term: f"cr:{term}" for term in _TERMS}
_TYPES = {"b": "sc:Boolean", "i": "sc:Integer", "u": "sc:Integer", "f": "sc:Float"}
_MANIFEST = MANIFEST.removesuffix(".parquet")  # no split may have this name


def croissant_of(header: Header, seal: Seal) -> dict[str, Any]:
    spec, splits = header.form, split_totals(seal.batches)
    record_sets = {split: _record_set(split, count, spec) for split, count in splits.items()}
    record_sets |= {_MANIFEST: _manifest()} if header.steps > 1 else {}
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": f"framegate-{header.identity[:12]}",
        "description": (
            f"{seal.released:,} synthetic frames of {spec.width}x{spec.height} pixels, made and "
            f"gated by framegate. {_clips_and_rig(header)}"
            f"README.md is the datasheet, and {SEAL} has every file's SHA-256."
        ),
        **({"license": seal.licence} if seal.licence else {}),
        "distribution": [
            {
                "@type": "cr:FileSet",
                "@id": f"{name}-files",
                "encodingFormat": "application/x-parquet",
                "includes": f"{RELEASED}/*/{name}.parquet",
            }
            for name in record_sets
        ],
        "recordSet": list(record_sets.values()),
    }


def _clips_and_rig(header: Header) -> str:
    sensors = [f"{name} (a camera)" for name in header.form.rig]
    sensors += [f"{name} (a lidar)" for name in header.form.lidars]
    clips = f"They are clips of {header.steps} steps, in which an object's instance is its track. "
    return clips * (header.steps > 1) + f"The column rig holds {', '.join(sensors)}. " * bool(
        sensors
    )


def _field(files: str, column: str, kind: str, part: str = "") -> dict[str, Any]:
    source = {"fileSet": {"@id": f"{files}-files"}, "extract": {"column": column}}
    return {
        "@type": "cr:Field",
        "@id": f"{files}/{column}",
        "dataType": kind,
        "source": source | ({"transform": {"jsonPath": part}} if part else {}),
    }


def _manifest() -> dict[str, Any]:
    kinds = dict.fromkeys(("frame", "clip", "step"), "sc:Integer") | {"split": "sc:Text"}
    return {
        "@type": "cr:RecordSet",
        "@id": _MANIFEST,
        "description": "Each frame's clip, its step in that clip, and its split.",
        "key": {"@id": f"{_MANIFEST}/frame"},
        "field": [_field(_MANIFEST, column, kind) for column, kind in kinds.items()],
    }


def _record_set(split: str, count: int, spec: FrameSpec) -> dict[str, Any]:
    field = partial(_field, split)
    fields = [field("frame", "sc:Integer"), field("image", "sc:ImageObject", "bytes")]
    fields += [
        field("rig", "sc:ImageObject", f"{name}.image.bytes") | {"@id": f"{split}/rig/{name}/image"}
        for name in spec.rig
    ]
    columns = [
        field("objects", _TYPES[np.dtype(number).kind], name)
        | {"@id": f"{split}/objects/{name}"}
        | ({"repeated": True} if shape else {})
        for name, number, shape in spec.objects or ()
        if len(shape) <= 1  # this version of Croissant has no nested arrays
    ]
    if columns:
        objects = {"@type": "cr:Field", "@id": f"{split}/objects", "repeated": True}
        fields.append(objects | {"subField": columns})
    return {
        "@type": "cr:RecordSet",
        "@id": split,
        "description": f"The {count:,} frames of the {split} split.",
        "key": {"@id": f"{split}/frame"},
        "field": fields,
    }
