"""What `train` says of a line's model, to people and to programs."""

from dataclasses import asdict
from pathlib import Path

from linesvc.domain.confidence import upper_limit
from linesvc.domain.decision import is_blurred
from linesvc.domain.frame import Frame
from linesvc.domain.tire_size import describe_size
from linesvc.files.pictures import write_frame
from linesvc.training.molds.clustering import MIN_TIRES
from linesvc.training.molds.picture import draw_mold
from linesvc.training.tire_training import Training

_MOST_LISTED = 20


def write_mold_pictures(training: Training, model_path: Path) -> Path:
    """Returns their folder, which is beside the model and shows no mold that the model lacks."""
    folder = model_path.with_name(f"{model_path.name}.molds")
    model = training.model
    paths = {folder / f"mold-{mold.name}.png": mold for mold in model.library.molds}
    for stale in set(folder.glob("mold-??????.png")) - paths.keys():
        stale.unlink()
    for path, mold in paths.items():
        if mold in training.learned or not path.exists():
            folder.mkdir(exist_ok=True)
            write_frame(path, Frame(draw_mold(mold), simulated=model.origin.simulated))
    return folder


def as_fields(training: Training, pictures: Path) -> dict[str, object]:
    model, rejected = training.model, training.rejected
    return {
        "threshold": model.classifier and model.classifier.thresholds.fused,
        "new_mold_threshold": model.search_threshold,
        "molds": [
            {
                "name": each.name,
                "tires": len(training.learned[each]),
                "size": asdict(each.stated_size) if each.stated_size else None,
                "picture": str(pictures / f"mold-{each.name}.png"),
            }
            for each in training.learned
        ],
        "too_few": [[tire.name for tire in tires] for tires in training.too_few],
        "damaged": [tire.name for tire in training.damaged],
        "good_rejected": rejected,
        "false_reject_rate_under": upper_limit(rejected, training.scored),
        "painted_cracks_found": training.synthetic_found,
    }


def as_lines(training: Training, pictures: Path) -> list[str]:
    model = training.model
    learned, known = _count(len(training.learned), "mold"), len(model.library.molds)
    lines = [f"Learned {learned}; the model knows {known}."]
    for mold, tires in training.learned.items():
        size = f", {describe_size(mold.stated_size)}" if mold.stated_size else ""
        lines.append(f"  mold {mold.name}: {len(tires)} tires{size}")
    if training.learned:
        lines.append(f"Their pictures are in {pictures}.")
    if too_few := sorted(training.too_few, key=len, reverse=True):
        lines.append(
            f"Too few tires, under {MIN_TIRES}, of {_count(len(too_few), 'other mold')}. "
            "Such tires will count as of a new mold:"
        )
        lines += [
            f"  {_count(len(each), 'tire')} like {each[0].name}" for each in too_few[:_MOST_LISTED]
        ]
        lines += [f"  and {len(too_few) - _MOST_LISTED} more"] * (len(too_few) > _MOST_LISTED)
    if training.synthetic_found is not None:
        rejected, scored = training.rejected, training.scored
        lines += [
            f"Scale {model.origin.mm_per_px:g} mm per pixel. Out of fold, it rejected {rejected} "
            f"of the good tires, and found {training.synthetic_found:.0%} of the synthetic "
            "defects, which include very faint ones.",
            f"{scored} tires prove only that the false reject rate is under "
            f"{upper_limit(rejected, scored):.1%} (95% confidence).",
        ]
    if is_blurred(model.origin.blur_mm, model.origin.mm_per_px or 1):
        lines.append("The pictures are blurred, and hide fine cracks. Focus, and train anew.")
    if model.origin.simulated:
        lines.append(
            "It knows simulated frames: the service will not enforce it with a real camera."
        )
    return lines


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
