"""The demo's products, whose stamps differ by far more than their tolerance."""

from dataclasses import replace

import tomlkit

from linesvc.domain.recipe import Stamps
from sim.render.scene import Scene

PRODUCTS = {
    "SIM-A": Stamps(),
    "SIM-B": Stamps(
        solid_circle_mm=9.5, hollow_circle_mm=9.5, hole_mm=4.5, square_mm=8.5, triangle_mm=12
    ),
    "SIM-C": Stamps(
        solid_circle_mm=13, hollow_circle_mm=13, hole_mm=6.5, square_mm=12, triangle_mm=16
    ),
}


def stamped_as(product: str, scene: Scene) -> Scene:
    marks = (
        replace(mark, impression=replace(mark.impression, stamps=PRODUCTS[product]))
        for mark in scene.marks
    )
    return replace(scene, marks=tuple(marks))


def recipe_tables(codes: set[str]) -> str:
    """What a station's config must say of those among these codes that are the demo's."""
    tables = {
        code: {"stamps": stamps.model_dump(exclude={"tolerance"})}
        for code, stamps in PRODUCTS.items()
        if code in codes
    }
    return "\n" + tomlkit.dumps({"recipe": {"products": tables}}) if tables else ""
