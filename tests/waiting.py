import time


def eventually(condition, limit_s=60):
    """Wait for something that another thread or process will bring about, and return it."""
    give_up_s = time.monotonic() + limit_s
    while not (result := condition()):
        assert time.monotonic() < give_up_s, "it never happened"
        time.sleep(0.01)
    return result
