"""A release's Croissant 1.0 metadata: its frame files, and a record set for each split."""

from typing import Any

import numpy as np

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


def croissant_of(header: Header, seal: Seal) -> dict[str, Any]:
    spec, splits = header.form, split_totals(seal.batches)
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": f"framegate-{header.identity[:12]}",
        "description": (
            f"{seal.released:,} synthetic frames of {spec.width}x{spec.height} pixels, made and "
            f"gated by framegate. README.md is the datasheet, and {SEAL} has every file's SHA-256."
        ),
        **({"license": seal.licence} if seal.licence else {}),
        "distribution": [
            {
                "@type": "cr:FileSet",
                "@id": f"{split}-files",
                "encodingFormat": "application/x-parquet",
                "includes": f"{RELEASED}/*/{split}.parquet",
            }
            for split in splits
        ],
        "recordSet": [_record_set(split, count, spec) for split, count in splits.items()],
    }


def _record_set(split: str, count: int, spec: FrameSpec) -> dict[str, Any]:
    def field(column: str, kind: str, part: str = "") -> dict[str, Any]:
        source = {"fileSet": {"@id": f"{split}-files"}, "extract": {"column": column}}
        return {
            "@type": "cr:Field",
            "@id": f"{split}/{column}",
            "dataType": kind,
            "source": source | ({"transform": {"jsonPath": part}} if part else {}),
        }

    fields = [field("frame", "sc:Integer"), field("image", "sc:ImageObject", "bytes")]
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
