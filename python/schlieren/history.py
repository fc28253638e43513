"""The bits of the column `history`."""

from enum import IntEnum


class History(IntEnum):
    """What has happened to a photon, as in `hits["history"] & History.SCATTERED != 0`."""

    DETECTED = 1 << 0
    BULK_ABSORBED = 1 << 1
    SURFACE_ABSORBED = 1 << 2
    ESCAPED = 1 << 3
    ABORTED = 1 << 4
    TIMED_OUT = 1 << 5
    ROULETTE = 1 << 6
    RAYLEIGH = 1 << 8
    SPECULAR = 1 << 9
    DIFFUSE = 1 << 10
    REEMITTED = 1 << 11
    CHERENKOV = 1 << 12
    SCINTILLATION = 1 << 13
    DARK_NOISE = 1 << 14
    SCATTERED = 1 << 15
