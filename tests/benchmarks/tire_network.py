"""Fits the network that finds the bead and the shoulder, on rendered tires alone.

    python -m tests.benchmarks.tire_network [--steps 30000] [--scenes 1500] [--write]

`--write` replaces linesvc/vision/tire/weights.npz. Do that after any change to the network or to
the sketches, and judge the result by `tire_finding` and `wrong_tire`, whose seeds it never saw.
The stored weights took about 28,000 steps in several runs, each going on from the last, so a new
fit does not repeat them bit for bit.
"""

import argparse
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from linesvc.vision.ellipse import to_affine
from linesvc.vision.tire import network
from linesvc.vision.tire.convolution import CHANNELS, NEXT_BUT_ONE, NEXT_RAY, add_convolved
from linesvc.vision.tire.network import COLUMNS, DILATIONS, RAYS, STEP, STRIDE
from linesvc.vision.tire.polar import UNSEEN, harmonics, moved, sample
from sim.render.picture import render
from sim.render.presets import any_scene
from sim.render.scene import Damage
from sim.render.sketch import Sketch
from tests.benchmarks.wrong_tire import on_the_line

FIRST_SEED, BATCH, RATE = 1_000_000, 6, 0.015
FIRST = -COLUMNS // 2 * STEP
RADII = np.exp(FIRST + STEP * np.arange(COLUMNS))
TOWARD = harmonics(RAYS)[:, 1:3].T
UNIT_CIRCLE = np.eye(2, 3)
ALL_RAYS = np.ones(RAYS, np.float32)
BESIDE = sum(
    share * np.roll(np.diag(ALL_RAYS), apart, axis=0)
    for apart, share in ((-2, NEXT_BUT_ONE), (-1, NEXT_RAY), (1, NEXT_RAY), (2, NEXT_BUT_ONE))
)


def rendered(seed):
    """A picture, its bead and its shoulder."""
    scene = (any_scene if seed % 5 else on_the_line)(seed, 0.6)
    if seed % 7 == 0:
        scene = replace(scene, damage=list(Damage)[seed % len(Damage)])
    frame, truth = render(scene)
    return frame.rgb(), to_affine(truth.tire.bore), to_affine(truth.tire.outer)


def hypothesis(bead, shoulder, rng):
    """Some circle of the tire or its wheel, placed well or badly, and turned any way."""
    across = rng.choice((0, 0.45, 0.45, 1, *rng.uniform(-0.3, 1.1, 2)))
    spread = rng.choice((0.0005, 0.005, 0.015, 0.025, 0.05, 0.09))
    wave = rng.normal(0, (0.03, spread, spread, spread / 2, spread / 2))
    wave[0] -= rng.uniform(0, 0.45) * (rng.random() < 0.17)
    ellipse = moved(bead + across * (shoulder - bead), wave)
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2]
    ellipse[:, :2] = ellipse[:, :2] @ turn
    return ellipse


def targets(around, edges, levels):
    """What the network should say: each crossing that is in view, shared between two columns."""
    wanted = np.zeros((2, RAYS, COLUMNS), np.float32)
    for plane, edge in zip(wanted, edges, strict=False):
        inverse = np.linalg.inv(edge[:, :2])
        start, ray = inverse @ (around - edge)[:, 2], inverse @ around[:, :2] @ TOWARD
        a, b, c = (ray * ray).sum(axis=0), start @ ray, start @ start - 1
        if c < 0:
            column = (np.log((np.sqrt(b * b - a * c) - b) / a) - FIRST) / STEP
            plane[:] = np.maximum(1 - abs(np.arange(COLUMNS) - column[:, None]), 0)
    return wanted * (levels > UNSEEN)


def from_scene(scenes, rng):
    rgb, *edges = scenes[rng.integers(len(scenes))]
    around = hypothesis(*edges, rng)
    levels = sample(rgb, around, harmonics(RAYS), FIRST, STEP, COLUMNS)
    changed = (levels - 4) * rng.uniform(0.8, 1.25) + 4 + rng.normal(0, 0.2)
    levels = changed.clip(1.6, 5.56) * (levels > UNSEEN)
    return levels, targets(around, edges, levels)


def from_sketch(rng):
    places = np.empty((RAYS, COLUMNS), np.complex64)
    sketch = Sketch(rng)
    center, radius = sketch.bead_center, sketch.bead_radius
    edges = [np.array([[radius, 0, center.real], [0, radius, center.imag]]), UNIT_CIRCLE]
    around = hypothesis(*edges, rng)
    places.real, places.imag = (around[:, :2] @ TOWARD)[..., None] * RADII + around[:, 2:, None]
    is_tire = rng.random() < 0.9
    levels = np.log(sketch.draw(places, is_tire) + 5)
    turned = places * complex(np.exp(1j * rng.uniform(0, math.tau)))
    room = rng.choice((0.15, 0.6, 0.6))
    for side in (turned.real, -turned.real, turned.imag, -turned.imag):
        beyond = side > rng.choice((0.55, 0.85, 0.9, 1, 1, 1)) + rng.exponential(room)
        levels[beyond] = UNSEEN if rng.random() < 0.9 else rng.uniform(1.6, 5.5)
    return levels, targets(around, edges if is_tire else [], levels)


def outer_sum(inputs, errors):
    return inputs.reshape(-1, inputs.shape[-1]).T @ errors.reshape(-1, errors.shape[-1])


def add_gradients(totals, weights, levels, wanted):
    """Backpropagate the cross-entropy, and return it."""
    first, *layers, last = network.activations(levels, weights)
    said = network.probabilities(last, weights)
    error = (said - wanted).reshape(2, RAYS, -1, STRIDE).transpose(2, 1, 0, 3)
    error = error.reshape(len(last), RAYS, -1)
    error[abs(error) < 1e-9] = 0  # Subnormal numbers are slow.
    totals["head"] += outer_sum(last, error)
    back = error @ weights["head"].T * (last > 0)
    for index, dilation in reversed(list(enumerate(DILATIONS))):
        active, total, summed = layers[index], totals["taps"][index], ALL_RAYS @ back
        total[0] += outer_sum(active, back)
        total[1] += outer_sum(active[:-dilation], back[dilation:])
        total[2] += outer_sum(active[dilation:], back[:-dilation])
        total[3] += outer_sum(BESIDE @ active, back)
        total[4] += outer_sum(ALL_RAYS @ active, summed) / RAYS
        totals["bias"][index] += summed.sum(axis=0)
        transposed = weights["taps"][index, [0, 2, 1, 3, 4]].transpose(0, 2, 1).copy()
        change = np.zeros_like(back)
        add_convolved(change, back, transposed, np.zeros(CHANNELS, np.float32), dilation)
        back += change * np.sign(active)
    totals["stem"] += outer_sum(first, back)
    nowhere = (1 - wanted.sum(axis=2)) * np.log(abs(1 - said.sum(axis=2)) + 1e-6)
    return -float((wanted * np.log(said + 1e-9)).sum() + nowhere.sum()) / (2 * RAYS)


def orthogonalized(gradient):
    """Muon's step: each layer's gradient with its singular values made equal."""
    stacked = gradient.reshape(len(gradient), -1, CHANNELS).astype(float)
    values, vectors = np.linalg.eigh(stacked.transpose(0, 2, 1) @ stacked)
    scale = (values + 1e-6 * values[:, -1:] + 1e-20) ** -0.5
    return (stacked @ (vectors * scale[:, None]) @ vectors.transpose(0, 2, 1)).reshape(
        gradient.shape
    )


def first_weights(rng):
    shapes = {
        "stem": ((network.FEATURES * STRIDE, CHANNELS), 0.3),
        "taps": ((len(DILATIONS), 5, CHANNELS, CHANNELS), 0.03),
        "bias": ((len(DILATIONS), CHANNELS), 0.01),
        "head": ((CHANNELS, 2 * STRIDE), 0.05),
    }
    return {name: rng.normal(0, size, shape).astype("f4") for name, (shape, size) in shapes.items()}


class Descent:
    """Muon for the convolutions and Adam for the rest, at a rate that falls to nothing."""

    def __init__(self, steps):
        self.steps, self.done, self.rng = steps, 0, np.random.default_rng(0)
        self.weights = first_weights(self.rng)
        self.momentum, self.squares = self.zeros(), self.zeros()

    def zeros(self):
        return {name: np.zeros_like(each) for name, each in self.weights.items()}

    def step(self, scenes):
        """Learn from one batch, and return its loss."""
        rng, totals = self.rng, self.zeros()
        batch = [from_sketch(rng) if i % 3 else from_scene(scenes, rng) for i in range(BATCH)]
        losses = [add_gradients(totals, self.weights, *example) for example in batch]
        self.done += 1
        rate = RATE * min(self.done / 50, 1 - self.done / (self.steps + 1))
        for name, total in totals.items():
            weights, momentum, squares = self.weights[name], self.momentum[name], self.squares[name]
            momentum += 0.08 * (total - momentum)
            if name == "taps":
                weights -= rate * (orthogonalized(momentum) + 0.01 * weights)
            else:
                squares += max(0.01, 1 / self.done) * (total**2 - squares)
                weights -= 0.3 * rate * momentum / (np.sqrt(squares) + 1e-8)
        return np.mean(losses)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--scenes", type=int, default=1500)
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    scenes = [rendered(FIRST_SEED + i) for i in range(options.scenes)]
    descent = Descent(options.steps)
    while left := options.steps - descent.done:
        loss = np.mean([descent.step(scenes) for _ in range(min(left, 1000))])
        print(f"step {descent.done}: loss {loss:.3f}", flush=True)
    if options.write:
        halves = {name: each.astype(np.float16) for name, each in descent.weights.items()}
        np.savez(Path(network.__file__).with_name("weights.npz"), **halves)


if __name__ == "__main__":
    main()
