"""White balance: the gains of red and blue, by the names that makers give them."""

from drivers.camera.device import Device, Value

_SELECTOR = "BalanceRatioSelector"
_RATIOS = ("BalanceRatio", "BalanceRatioAbs", "BalanceRatioRaw")
_DIGITS = 3


def balancing_features(device: Device, red: float, blue: float) -> list[dict[str, Value]]:
    """The tables for `camera.features` that multiply the two gains. None if it has no such gains.

    The camera's own automatic would not outlast a power cut, and takes a colored belt for gray.
    """
    selector, tables = device.offer(_SELECTOR), []
    for color, factor in (("Red", red), ("Blue", blue)):
        if not (selector and color in selector.choices):
            return []
        device.set(_SELECTOR, color)
        for name in _RATIOS:
            if offer := device.offer(name):
                ratio = round(offer.nearest(float(device.get(name)) * factor), _DIGITS)
                table: dict[str, Value] = {_SELECTOR: color, name: ratio}
                tables.append(table)
                break
    return tables
