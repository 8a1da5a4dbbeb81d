"""Step 3: the recipe, from good tires as they pass."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from flask import Flask, redirect, render_template, request
from werkzeug import Response

from linesvc.app.signature import Signature
from linesvc.domain.errors import InputError
from linesvc.domain.expectation import StatedSize, TireSize
from linesvc.domain.progress import Progress
from linesvc.domain.recipe import Recipe
from linesvc.files.pictures import suffix_for, write_frame
from linesvc.files.scratch import scratch_folder
from linesvc.setup.desk import Desk
from linesvc.setup.link_form import number_in
from linesvc.setup.view import View
from linesvc.setup.viewfinder import MOST_EXAMPLES
from linesvc.training.teaching import Lesson, example_of, teach, with_geometry, with_lesson

_SMALLEST_MM, _LARGEST_MM = 200, 2000
_SAME_SIZE = 0.015


@dataclass(frozen=True)
class _Order:
    """What `linesvc teach` takes as options."""

    size: TireSize | None
    height_mm: float | None
    tire_mm: float | None
    unmarked: bool

    @classmethod
    def typed(cls, form: Mapping[str, str], recipe: Recipe) -> Self:
        height_mm, tire_mm = (
            number_in(form, name) if form.get(name, "").strip() else None
            for name in ("camera_height_mm", "tire_mm")
        )
        if tire_mm is not None and not _SMALLEST_MM <= tire_mm <= _LARGEST_MM:
            raise InputError("Nothing was taught: give the tire's diameter in millimeters.")
        if not (typed := form.get("size", "").strip()):
            if height_mm or (tire_mm and recipe.camera_height_mm):
                raise InputError("Nothing was taught: the scale depends on the tires' size.")
            return cls(None, None, tire_mm, "unmarked" in form)
        try:
            size = TireSize(**StatedSize.model_validate(typed).model_dump())
        except ValueError:
            raise InputError(f"Nothing was taught: {typed} is no size like 205/55R16.") from None
        return cls(size, height_mm, tire_mm or size.outer_diameter_mm, "unmarked" in form)


def add_routes(app: Flask, desk: Desk) -> None:
    files, viewfinder = desk.files, desk.viewfinder

    @app.get("/teach")
    def teach_page() -> str:
        viewfinder.watch(config := files.config(), gathering=True)
        return render_template("setup_teach.html", recipe=config.recipe, most=MOST_EXAMPLES)

    @app.post("/teach/again")
    def gather_again() -> Response:
        viewfinder.examples = {}
        return redirect("../teach", 303)

    @app.post("/teach/save")
    def save_lesson() -> Response:
        chosen = request.form.getlist("tire", int)
        views = [view for number, view in viewfinder.examples.items() if number in chosen]
        if not views:
            raise InputError("Nothing was taught: tick the good tires.")
        order = _Order.typed(request.form, files.settings().recipe)

        def work(signature: Signature, progress: Progress) -> str:
            recipe = files.settings().recipe
            lesson, words = _taught(views, recipe.for_product(""), order, progress)
            return (
                f"{words} {files.change(signature, {}, recipe=with_lesson(recipe, lesson, None))}"
            )

        return desk.start_signed("set-up page: taught", work, "../teach")


def _taught(
    views: Sequence[View], base: Recipe, order: _Order, progress: Progress
) -> tuple[Lesson, str]:
    with scratch_folder() as folder:
        examples = []
        for done, view in enumerate(views):
            progress("Measuring tires", done, len(views))
            write_frame(path := folder / f"picture {done + 1}{suffix_for(view.frame)}", view.frame)
            examples.append(example_of(path, view.frame))
        if order.size:  # Tires of another size lie at another height, and so at another scale.
            base, first_px = with_geometry(base, order.size, order.height_mm), examples[0].across_px
            examples = [e for e in examples if abs(e.across_px / first_px - 1) < _SAME_SIZE]
        lesson = teach(examples, base, order.tire_mm, order.unmarked)
    marks, others = sum(map(len, lesson.inks.values())), len(views) - len(examples)
    words = [
        f"Taught from {len(examples)} tires with {marks} intact marks.",
        *[f"Left out, since they have another size than the first: {others}."] * bool(others),
        f"The scale is {lesson.scale_basis}.",
    ]
    return lesson, " ".join([*words, *lesson.line_warnings, *lesson.warnings])
