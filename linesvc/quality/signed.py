"""Who did something, in the same words wherever people read it."""

from linesvc.domain.acceptance import Acceptance
from linesvc.domain.phrases import say


def describe_signer(by: str, user: str | None) -> str:
    """The name as typed, and the operating system's user, which earlier releases did not keep."""
    return say("{name} (user {user})", name=by, user=user) if user else by


def describe_acceptance(acceptance: Acceptance) -> str:
    values = {
        "time": f"{acceptance.time.astimezone():%Y-%m-%d %H:%M}",
        "name": describe_signer(acceptance.by, acceptance.user),
        "reason": acceptance.reason,
        "findings": acceptance.words,
    }
    if acceptance.findings:
        return say("Accepted {time} by {name}, for '{reason}': {findings}", **values)
    return say("Withdrawn {time} by {name}, for '{reason}': {findings}", **values)
