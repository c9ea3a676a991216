"""The clause that follows the points that rays meet, through limbs and wheels too."""

import numpy as np

from framegate.gate.clause import Evidence, FrameClause, Reading, worst_by_frame
from framegate.gate.clips.flow import FLOW_TOLERANCE, WITH_FLOW
from framegate.gate.clips.neighbours import neighbours_of
from framegate.gate.numeric.uniforms import uniforms_by_row
from framegate.gate.record.meshes import meshes_of
from framegate.gate.record.posing import bends_of, posed_of
from framegate.gate.record.tables import tables_of
from framegate.gate.witness.motion import motion_of, projected
from framegate.gate.witness.sampling import probes_of
from framegate.gate.witness.tracer import CENTRE, trace_centres, tracer_of
from framegate.renderer.frame import Array, blank_rows
from framegate.renderer.spec.constants import FLOW_MOST_PX, NEAR_M

_RAYS_AN_OBJECT = 24  # anywhere in its box


def hits_of(evidence: Evidence) -> Array:
    """Rows of `CENTRE` that surely meet something: the witness's own, and more on each object."""
    objects, camera = evidence.objects, evidence.program.camera
    chances = uniforms_by_row("flow", evidence.stack.numbers, objects, 2 * _RAYS_AN_OBJECT)
    shown, box = objects.rows["pixels"] > 0, objects.rows["box"][:, None].astype(float)
    places = box[..., :2] + chances.reshape(-1, _RAYS_AN_OBJECT, 2) * (box[..., 2:] - box[..., :2])
    more = blank_rows(shown.sum() * _RAYS_AN_OBJECT, CENTRE)
    more["frame"] = objects.owners()[shown].repeat(_RAYS_AN_OBJECT)
    places = places[shown].clip(0, (camera.width - 1, camera.height - 1))
    more["column"], more["row"] = places.reshape(-1, 2).T
    trace_centres(evidence.shared(tracer_of), more)
    found = np.concatenate([evidence.shared(probes_of).found, more])
    return np.asarray(found[found["sure"] & (found["hit"] >= 0)])


def landings_of(evidence: Evidence) -> dict[str, Array]:
    """For each flow and hit: the column, row and distance of its point at the other step."""
    hits, library = evidence.shared(hits_of), meshes_of(evidence.library)
    instances, found = evidence.shared(tables_of)["instances"].rows[hits["hit"]], {}
    first = library.rows["first_vertex"][instances["mesh"], instances["level"]]
    corners = library.vertices[
        first[:, None] + posed_of(evidence).meshes.triangles["corners"][hits["triangle"]]
    ]
    for suffix, then in evidence.shared(neighbours_of).items():
        bent = bends_of(then).apply(hits["hit"][:, None], corners["joint"], corners["position"])
        to_world = then.record["instances"].rows["world_from_mesh"][hits["hit"]]
        pose = then.world_from_camera[hits["frame"], :3]
        point = np.einsum("nij,nc,ncj->ni", to_world[..., :3], hits["weights"], bent)
        point = (point + to_world[..., 3] - pose[..., 3])[:, None] @ pose[..., :3]
        velocities = then.shared(motion_of).velocities[hits["hit"]]
        found[suffix] = projected(then, hits["frame"], velocities, point)[:, 0]
    return found


def _flow_rays(evidence: Evidence) -> Reading:
    hits, frames = evidence.shared(hits_of), len(evidence.stack)
    pixels, names, stored, due = np.column_stack([hits["column"], hits["row"]]), [], [], []
    for suffix, landing in evidence.shared(landings_of).items():
        flow = landing[:, :2] - pixels
        flow[~((landing[:, 2] >= NEAR_M) & (abs(flow).sum(axis=1) < FLOW_MOST_PX))] = np.nan
        names.append(name := f"flow{suffix}")
        stored.append(evidence.stack.maps[name][hits["frame"], hits["row"], hits["column"]])
        due.append(flow)
    neither = np.isnan(stored) & np.isnan(due)
    errors = np.where(neither, 0, abs(np.subtract(stored, due))).max(axis=2)
    worst, rows = worst_by_frame(errors.max(axis=0), hits["frame"], frames)

    def explain(position: int) -> str:
        which, at = errors[:, rows[position]].argmax(), rows[position]
        has, goes = ("({:.2f}, {:.2f})".format(*flows[which][at]) for flows in (stored, due))
        thing = evidence.declared.assumptions.name(int(hits["label"][at]))
        pixel = tuple(pixels[at].tolist())
        return f"{names[which]} at {pixel} is {has}; that point of a {thing} goes {goes}"

    return Reading(worst, explain, np.vstack([pixels, (-1, -1)])[rows])


FLOW_RAYS = FrameClause(
    "flow-rays",
    "Both flows lead to where the very point that a ray meets is at the other step, on moving "
    "things, limbs and wheels too.",
    WITH_FLOW | {"objects"},
    FLOW_TOLERANCE,
    _flow_rays,
)
