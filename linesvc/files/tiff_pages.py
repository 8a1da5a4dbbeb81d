"""Says which pages of a TIFF file are the shots of a burst."""

from itertools import islice

from PIL import Image, ImageSequence

from linesvc.domain.burst import BURST_LIGHTS
from linesvc.domain.errors import InputError

MAX_BURST_MEGAPIXELS = 100

_MOST_PAGES = 32  # Enough for previews of several sizes behind each shot.
_ONE_TIRE = "a TIFF file holds one picture, or one tire under 3 or 4 lights"


def shot_pages(image: Image.Image) -> list[int]:
    """Their numbers, from 0. A page of at most half the size each way is a preview, and no shot."""
    if image.format != "TIFF":
        return [0]
    sizes = [page.size for page in islice(ImageSequence.Iterator(image), _MOST_PAGES + 1)]
    if len(sizes) > _MOST_PAGES:
        raise InputError(f"it has more than {_MOST_PAGES} pages; {_ONE_TIRE}")
    width, height = max(sizes, key=lambda size: size[0] * size[1])
    shots = {
        number: size
        for number, size in enumerate(sizes)
        if size[0] > (width + 1) // 2 or size[1] > (height + 1) // 2 or size == (width, height)
    }
    if len(shots) not in (1, *BURST_LIGHTS):
        raise InputError(f"it has {len(shots)} pages; {_ONE_TIRE}")
    for number, size in shots.items():
        if size != (width, height):
            raise InputError(
                f"page {number + 1} has {size[0]} x {size[1]} pixels, and another "
                f"{width} x {height}; the shots of a tire must have one size"
            )
    if len(shots) > 1 and len(shots) * width * height > MAX_BURST_MEGAPIXELS * 1e6:
        raise InputError(f"its pages together pass the limit of {MAX_BURST_MEGAPIXELS} megapixels")
    return list(shots)
