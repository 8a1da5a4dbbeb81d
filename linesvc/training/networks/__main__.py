"""python -m linesvc.training.networks [outline] [naming] [wear] [search]: fits them anew."""

import importlib
import time
from pathlib import Path

import click
import torch

from linesvc.vision.network import WEIGHTS

_FILES = {
    "outline": "outline.onnx",
    "naming": "naming.onnx",
    "wear": "wear.onnx",
    "search": "search.npz",
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*_FILES]))
@click.option("--seed", type=click.IntRange(1, 1000), default=1, show_default=True)
@click.option(
    "--share",
    type=click.FloatRange(0, 10),
    default=1.0,
    help="Of the usual number of examples and steps.",
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=str(WEIGHTS))
def main(names: tuple[str, ...], seed: int, share: float, out: Path) -> None:
    """Fit the files that come with linesvc from nothing. Without NAMES, all of them."""
    out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # The networks are too small to gain, and sums keep their order.
    torch.set_flush_denormal(True)
    for name in names or _FILES:
        started_s = time.monotonic()
        torch.manual_seed(seed)
        fit = importlib.import_module(f"{__package__}.{name}").fit
        fit(out / _FILES[name], seed, share, _report)
        click.echo(f"Wrote {out / _FILES[name]} after {time.monotonic() - started_s:.0f} s")


def _report(stage: str, done: int, total: int) -> None:
    if done * 10 // total > (done - 1) * 10 // total:
        click.echo(f"{time.strftime('%X')} {stage}: {done} of {total}")


if __name__ == "__main__":
    main()
