"""The checks of the plant's systems. None of them sends a result."""

import socket
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial

from linesvc.app.checks.item import Item, failed
from linesvc.app.checks.standing import standing
from linesvc.app.factories.plant import make_mes, make_mqtt, make_opcua, make_products
from linesvc.config import StationConfig
from linesvc.domain import clock, faults
from linesvc.domain.expectation import Expectation
from linesvc.domain.faults import FaultError
from linesvc.domain.ports.mes import NO_SUCH_BARCODE
from linesvc.domain.product_code import misspelling
from linesvc.domain.wording import name_of

_REPLY_SHOWN = 4000
_NO_LOOK_UPS = (400, 404, 405, 501)
_LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}  # Windows cannot connect to "any".


def plant_checks(
    config: StationConfig, barcode: str | None, service_runs: bool, any_station_runs: bool
) -> dict[str, Callable[[], Item]]:
    """One for each link that the config has."""
    checks = {
        "mes": (config.mes.url, partial(check_mes, config, barcode)),
        "products": (_has_own_products(config), partial(check_products, config, barcode)),
        "mqtt": (config.mqtt, partial(check_mqtt, config, any_station_runs)),
        "opcua": (config.opcua.enabled, partial(check_opcua, config, service_runs)),
    }
    return {name: check for name, (wanted, check) in checks.items() if wanted}


def check_mes(config: StationConfig, barcode: str | None) -> Item:
    unknown: list[str] = []
    mes = make_mes(config, unknown.append)
    assert mes
    with closing(mes):
        asked, message, sent = barcode or NO_SUCH_BARCODE, "", ""
        try:
            mes.log_in()
            asked_s = clock.now_s()
            reply = mes.ask(asked)
            message = f"{config.mes.url} answers in {1000 * (clock.now_s() - asked_s):.0f} ms."
            if (hop := mes.proxy) and not config.mes.proxy:
                message += f" It goes through {hop.url}, by {hop.source}. A service lacks your"
                message += " login's variables, so name it in [mes.proxy]."
            if barcode:
                text = " ".join(mes.quote(reply.text, _REPLY_SHOWN).split())
                sent = f"\nIts reply: HTTP {reply.status} {text}"
            if _has_own_products(config) and reply.status in (*_NO_LOOK_UPS, *range(200, 300)):
                message += " It only gets reports, and none was tried."
                message += " It sent a web page: this may be the wrong URL." * reply.is_page
            else:
                expectation = mes.understand(reply, asked)
                _check_recipe(config, [expectation])
                message += f"\n{_understood(config, expectation, asked)}{_unchecked(unknown)}"
        except FaultError as error:
            if not barcode and error.fault is faults.MES_UNKNOWN_BARCODE and not error.detail:
                message += " A wrong URL can too: add --barcode with a real one to prove it."
                return Item("mes", True, message, mes.simulated)
            message = failed("mes", error).message
            if not barcode and error.fault is faults.MES_UNKNOWN_BARCODE:
                message = f"{config.mes.url} answers, but {error.detail}."
            if not barcode and error.fault in (faults.MES_UNKNOWN_BARCODE, faults.MES_BAD_REPLY):
                message += " That was for a made-up barcode: add --barcode with a real one."
            return Item("mes", False, message + sent, mes.simulated)
        return Item("mes", True, message + sent, mes.simulated)


def check_products(config: StationConfig, barcode: str | None) -> Item:
    unknown: list[str] = []
    try:
        if fixed := config.mes.fixed:
            _check_recipe(config, [fixed.expectation()])
            return Item("products", True, _understood(config, fixed.expectation(), "every tire"))
        products = make_products(config, unknown.append)
        assert products
        rows = products.current().expectations
        _check_recipe(config, set(rows))
        message = f"{config.mes.products_file} has {len(rows):,} rows."
        if barcode:
            message += f"\n{_understood(config, products.look_up(barcode), barcode)}"
    except FaultError as error:
        if error.fault is faults.MES_BAD_REPLY:
            return Item("products", False, f"Tires would be diverted: {error.detail}.")
        return failed("products", error)
    return Item("products", True, message + _unchecked(unknown))


def check_mqtt(config: StationConfig, station_runs: bool) -> Item:
    mqtt = make_mqtt(config)
    assert mqtt and config.mqtt
    host, port = config.mqtt.address
    try:
        will = mqtt.try_login(station_runs)
    except FaultError as error:
        return failed("mqtt", error)
    message = f"{host}:{port} takes the login. Results will go to {mqtt.topic}/result."
    if will is None:
        message += " It refuses a last will, so state and alarms are left out."
    elif not will.retain:
        message += " It retains no message, so a new subscriber must wait for the next state."
    return Item("mqtt", True, message, mqtt.simulated)


def check_opcua(config: StationConfig, service_runs: bool) -> Item:
    make_opcua(config)
    opcua = config.opcua
    if service_runs and (down := standing(config, faults.OPCUA_DOWN)):
        return failed("opcua", down)  # What answers on its port may be another program.
    family = socket.AF_INET6 if ":" in opcua.host else socket.AF_INET
    try:
        if service_runs:
            host = _LOOPBACK_OF.get(opcua.host, opcua.host)
            socket.create_connection((host, opcua.port), timeout=3).close()
        else:
            socket.create_server((opcua.host, opcua.port), family=family).close()
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        return Item("opcua", False, f"{opcua.url}: {cause}. Check opcua.host and opcua.port.")
    access = f"encrypted, for {opcua.user}" if opcua.user else "for this PC only"
    state = "is listening" if service_runs else "is free"
    return Item("opcua", True, f"{opcua.url} {state}: read-only, {access}.")


def _has_own_products(config: StationConfig) -> bool:
    return bool(config.mes.fixed or config.mes.products_file)


def _check_recipe(config: StationConfig, expectations: Iterable[Expectation]) -> None:
    for expectation in expectations:
        if error := misspelling(expectation.product_code, config.recipe):
            raise error
        inks = config.recipe.for_product(expectation.product_code).inks
        for color in (mark.color for mark in expectation.marks if mark.color not in inks):
            detail = f"the recipe has no ink '{color}'; teach it, or add the word to [mes.colors]"
            raise FaultError(faults.MES_BAD_REPLY, detail)


def _understood(config: StationConfig, expectation: Expectation, tire: str) -> str:
    size, angle_deg = expectation.size, expectation.angle_deg
    parts = [
        f"product {expectation.product_code or 'not named'}",
        " and ".join(map(name_of, expectation.marks)) or "no marks",
        "any angle" if angle_deg is None else f"{angle_deg:g} degrees apart",
        f"{size.outer_diameter_mm:g} mm across" if size else "any size that the recipe allows",
    ]
    if products := config.recipe.products:  # A code that is spelled another way shows here.
        own = expectation.product_code in products
        parts.append("by its own recipe" if own else "by the line's recipe")
    return f"Understood for {tire}: {', '.join(parts)}."


def _unchecked(fields: list[str]) -> str:
    names = ", ".join(dict.fromkeys(fields))
    return f" Unknown here, and not checked: {names}." if fields else ""
