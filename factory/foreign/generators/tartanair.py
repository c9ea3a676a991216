"""TartanAir, in both versions. Its cameras see 90 degrees across, and its depth has 16 bits."""

from typing import Any

from framegate.factory.foreign.generators.listing import Listing, Recognised, present

_SKY_M = 5000  # the sky is a dome, about 10 km away or more


def tartanair(listing: Listing) -> Recognised | None:
    cameras = {found[1] for found in listing.all(r"pose_(left|[lr]cam_[a-z]+)\.txt")}
    cameras = {name for name in cameras if not name.endswith(("fish", "equirect"))}
    if not (
        cameras := {name for name in cameras if listing.first(rf"image_{name}/\d+_{name}\.png")}
    ):
        return None
    main = min(cameras, key=lambda name: (name != "lcam_front", name))

    def files(kind: str, camera: str, **keys: Any) -> dict[str, Any] | None:
        tail = "" if kind == "image" else f"_{kind}"
        if not (found := listing.first(rf"{kind}_{camera}/\d+_{camera}{tail}\.(png|npy)")):
            return None
        packed = (
            {"channels": "BGRA", "packed": "float32"}
            if (kind, found[1]) == ("depth", "png")
            else {}
        )
        return {"files": f"**/{kind}_{camera}/{{frame}}_{camera}{tail}.{found[1]}"} | packed | keys

    def view(camera: str) -> dict[str, Any]:
        pose = {"files": f"**/pose_{camera}.txt", "line": "{frame}", "axes": "ned"}
        depth = files("depth", camera, meaning="planar", relative_step=2**-10, far_m=_SKY_M)
        return present(
            {
                "image": files("image", camera),
                "depth": depth,
                "camera": {"fov_deg": 90, "pose": pose},
            }
        )

    flow = listing.first(rf"(flow|flow_{main})/\d+_\d+_flow\.(png|npy)")
    coded = (
        {"channels": "BG", "zero": 2**15, "unit_px": 1 / 64} if flow and flow[2] == "png" else {}
    )
    right = "right" if main == "left" else f"r{main[1:]}"
    has_right = right != main and listing.first(rf"pose_{right}\.txt") and files("image", right)
    layout = view(main) | {
        "semantic": files("seg", main),
        "flow": flow and {"files": f"**/{flow[1]}/{{frame}}_{{next}}_flow.{flow[2]}"} | coded,
        "rig": has_right and {"right": view(right)},
        "sequence": "**/",
        "lineage": "**/",
    }
    others = sorted(cameras - {main, right})
    return Recognised(
        "TartanAir",
        present(layout),
        [f"how to check the camera {name}: write a layout for it" for name in others],
    )
