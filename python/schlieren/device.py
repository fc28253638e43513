"""The OpenCL devices."""

from dataclasses import dataclass

from _schlieren import native

from ._observer import Observer


@dataclass(frozen=True)
class Device:
    """An OpenCL device. The argument `device` takes its `index`, and its `memory` is in bytes."""

    index: int
    name: str
    kind: str
    platform: str
    memory: int
    is_default: bool


def devices() -> list[Device]:
    """All devices. If there is none, the `DeviceError` says what to install."""
    return [Device(*own) for own in native.devices(Observer())]
