"""A light that is wired to the camera's output, or always on. Each picture proves it."""


class NoController:
    simulated = False

    def __init__(self) -> None:
        self.remarks = ["There is no controller to ask. Add --picture to prove the light."]

    def open(self) -> None: ...

    def check(self) -> None: ...

    def fire(self, light: int = 0) -> None: ...

    def let_go(self) -> None: ...

    def close(self) -> None: ...
