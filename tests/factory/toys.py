"""Plug-in renderers for tests: a quick one that sees a bare road, and faulty kinds of it."""

import os
import signal
import time
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from framegate.renderer import Camera, Frame
from framegate.renderer.classes import PERSON, ROAD, SKY
from framegate.renderer.frame import OBJECT


class Toy:
    """A level camera over a road, and in half the scenes a flat figure standing on it."""

    provides = ("image", "depth_mm", "instance", "semantic", "camera", "objects")

    class Settings(BaseModel):
        noise: float = 2
        marker: str = ""  # a folder in which the faulty kinds keep count

    def __init__(self, program):
        self.settings = program.renderer
        self.width, self.height = program.camera.width, program.camera.height
        self.focal = program.camera.fx_px

    def render(self, seeds):
        scene, look, sensor = map(np.random.default_rng, seeds)
        width, height, focal, above_m = self.width, self.height, self.focal, scene.uniform(1, 2)
        cx, cy = (width - 1) / 2, (height - 1) / 2
        pose = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, above_m], [0, 0, 0, 1.0]])
        down = np.repeat((np.arange(height)[:, None] - cy) / focal, width, axis=1)
        depth = np.where(down > 0, above_m / down, 0)
        semantic = np.where(down > 0, ROAD, SKY).astype(np.uint8)
        instance = np.zeros((height, width), np.uint16)
        objects = np.zeros(scene.integers(2), OBJECT[["instance", "label", "box", "pixels"]])
        if len(objects):
            left, top, bottom = scene.integers(width - 6), 2, height - 3
            figure = np.s_[top:bottom, left : left + 5]
            depth[figure] = above_m * focal / (bottom - 0.5 - cy)
            semantic[figure], instance[figure] = PERSON, 1
            objects[0] = 1, PERSON, (left, top, left + 5, bottom), 5 * (bottom - top)
        colours = np.zeros((256, 3))
        colours[[SKY, ROAD, PERSON]] = look.uniform(0, 30, (3, 3)) + np.c_[[190, 110, 30]]
        image = colours[semantic] + sensor.normal(0, self.settings["noise"], (height, width, 3))
        return Frame(
            image=image.round().clip(0, 255).astype(np.uint8),
            depth_mm=(1000 * depth).round().astype(np.uint32),
            instance=instance,
            semantic=semantic,
            camera=Camera(np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]]), pose),
            objects=objects,
        )


def frame_number(seeds):
    """Under the seed of toy.yaml. The golden frame's is negative."""
    from framegate.factory.run.seeding import stream_start

    return seeds.sensor - stream_start(7, "sensor")


def seeds_of(number):
    """Of a frame of toy.yaml."""
    from framegate.factory import load_config
    from framegate.factory.run.seeding import plan_rows

    config = load_config(Path(__file__).with_name("toy.yaml"))
    return plan_rows(config, number, number + 1).seeds()[0]


class Changing(Toy):
    """Draws other frames if TOY_CHANGE says so: `all`, or only the `rows` and not the golden."""

    def render(self, seeds):
        frame, change = super().render(seeds), os.environ.get("TOY_CHANGE")
        if change == "all" or (change == "rows" and frame_number(seeds) >= 0):
            frame.image[0, 0, 0] ^= 1
        return frame


class Unseeded(Toy):
    def render(self, seeds):
        return super().render(seeds._replace(sensor=int.from_bytes(os.urandom(8))))


class Stale(Toy):
    """Frame 25 is frame 3."""

    def render(self, seeds):
        if frame_number(seeds) == 25:
            seeds = seeds_of(3)
        return super().render(seeds)


class Sinking(Toy):
    """The road's depth is 10 cm out in every frame, and 1 m out in frame 13."""

    def render(self, seeds):
        frame = super().render(seeds)
        frame.depth_mm[-1] += 1000 if frame_number(seeds) == 13 else 100
        return frame


class Coarse(Toy):
    """From frame 20 to 39 the road's depth is 10 cm out, which the `ground` clause refuses."""

    def render(self, seeds):
        frame = super().render(seeds)
        if 20 <= frame_number(seeds) < 40:
            frame.depth_mm[-1] += 100
        return frame


class Raising(Toy):
    def render(self, seeds):
        print("a plug-in may print")
        if frame_number(seeds) == 25:
            raise KeyError("no such texture")
        return super().render(seeds)


class Dying(Toy):
    """On frame 25 it dies, as many times as the marker folder holds files."""

    def render(self, seeds):
        if frame_number(seeds) == 25:
            for life in Path(self.settings["marker"]).iterdir():
                life.unlink()
                self.stop()
        return super().render(seeds)

    def stop(self):
        os.kill(os.getpid(), signal.SIGKILL)


class Hanging(Dying):
    def stop(self):
        time.sleep(600)


class Slow(Toy):
    def render(self, seeds):
        time.sleep(0.004)
        return super().render(seeds)


class ByProcess(Toy):
    def render(self, seeds):
        return super().render(seeds._replace(sensor=seeds.sensor + os.getpid()))


class Unmoved(Toy):
    """Its frames follow from the sensor seed alone."""

    def render(self, seeds):
        return super().render(seeds._replace(scene=seeds.sensor, look=seeds.sensor))
