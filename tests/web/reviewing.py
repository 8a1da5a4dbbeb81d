"""A review of a site's frames."""

from linesvc.domain.period import Period
from linesvc.files.pictures import suffix_for
from linesvc.quality.review_queue import ReviewQueue
from linesvc.records.evidence_files import frame_path
from linesvc.records.evidence_pictures import encode_frame
from linesvc.records.history import open_history
from linesvc.records.reviews import Reviews
from linesvc.web.review import make_review_app
from tests.quality.samples import frame


def keep(site, *records, new_mold=False, picture=None):
    """Save records with their whole frames."""
    site.save(*records)
    picture = picture or frame()
    for each in records:
        path = frame_path(site.data_dir, each, suffix_for(picture), new_mold)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_frame(picture, compress=False))
    return records


def start(site, name=""):
    queue = ReviewQueue(site.settings, Period())
    with open_history(site.data_dir) as history:
        queue.reshelve(history)
        queue.refill(history)
    return make_review_app(site.settings, queue, name)


def chosen(site):
    return [(each.barcode, each.condition, each.by) for each in Reviews(site.data_dir).standing()]
