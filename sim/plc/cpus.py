"""How CPUs differ on the wire. The default [plc] keys fit every one that can work at all."""

from dataclasses import dataclass

PG, OP, BASIC = 1, 2, 3


@dataclass(frozen=True)
class Cpu:
    """`fragment_size` cuts each reply into COTP pieces. `write_error` answers every write."""

    about: str
    pdu_size: int = 240
    connection_types: tuple[int, ...] = (PG, OP, BASIC)
    fragment_size: int | None = None
    reply_s: float = 0.0
    write_error: int = 0
    slot: int = 1


CPUS = {
    "s7-1200": Cpu("A PDU of 240 bytes, and quick replies"),
    "s7-1500": Cpu("A PDU of 960 bytes", pdu_size=960),
    "pg-in-use": Cpu("The programmer has its one PG connection", connection_types=(OP, BASIC)),
    "op-only": Cpu("Only an OP connection is free", connection_types=(OP,)),
    "fragmenting": Cpu("Sends each reply in pieces, the first of them empty", fragment_size=16),
    "slow": Cpu("Takes 10 ms over each request", reply_s=0.01),
    "read-only": Cpu("Refuses every write, so no tire is released", write_error=0x8304),
}
