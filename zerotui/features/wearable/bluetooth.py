"""This module finds and reaches a watch with bleak, and says why that failed. It is for the worker."""

import asyncio
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from bleak import BleakAdapter, BleakClient, BleakScanner
from bleak.exc import BleakBluetoothNotAvailableError, BleakDBusError, BleakError

from zerotui.errors import ZerotuiError
from zerotui.features.wearable.schema import FoundWatch
from zerotui.text.strings import one_line

# The Nordic UART service.
SERVICE, TO_WATCH, FROM_WATCH = (f"6e40000{n}-b5a3-f393-e0a9-e50e24dcca9e" for n in (1, 2, 3))
NAME = "claude-hud"
_CONNECT_SECONDS, _WRITE_SECONDS, _LEAVE_SECONDS = 30, 10, 3

_NO_SERVICE = (
    "The system's Bluetooth service is not running. Install BlueZ, and run `sudo systemctl start bluetooth`."
)
_UNSTARTED = ("ServiceUnknown", "NameHasNoOwner", "Spawn", "NoSuchUnit", "TimedOut")  # in D-Bus errors
_DENIED = "zerotui may not use Bluetooth. Allow it for your user or terminal in the system's settings."
_UNAVAILABLE = {
    "NO_BLUETOOTH": "This machine has no Bluetooth adapter. Plug one in.",
    "NO_BLE_CENTRAL_ROLE": "The Bluetooth adapter lacks Low Energy. Use one for Bluetooth 4.0 or later.",
    "POWERED_OFF": "Bluetooth is off. Turn it on in the system's settings, or with `bluetoothctl power on`.",
    **dict.fromkeys(("DENIED_BY_USER", "DENIED_BY_SYSTEM", "DENIED_BY_UNKNOWN"), _DENIED),
}


def _explain(error: Exception) -> str:
    if isinstance(error, BleakBluetoothNotAvailableError) and error.reason.name in _UNAVAILABLE:
        return _UNAVAILABLE[error.reason.name]
    on_bus = error.dbus_error if isinstance(error, BleakDBusError) else ""
    has_no_bus = isinstance(error, FileNotFoundError | ConnectionRefusedError) and sys.platform == "linux"
    if has_no_bus or any(word in on_bus for word in _UNSTARTED):
        return _NO_SERVICE
    if on_bus.endswith(".AccessDenied"):
        return _DENIED
    if isinstance(error, TimeoutError):
        return "The watch did not answer in time. Bring it closer, or restart it."
    cause = one_line(str(error) or type(error).__name__, 200).rstrip(".")
    return f"Bluetooth failed: {cause}. If that goes on, turn Bluetooth off and on."


@contextmanager
def explained_errors() -> Iterator[None]:
    """Turn any error into advice, since each system's back end raises its own kinds."""
    try:
        yield
    except ZerotuiError:
        raise
    except Exception as error:
        raise ZerotuiError(_explain(error)) from None


class UartPort:
    """A UART port is the watch's end of the link, while it is connected."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._inlet = client.services.get_characteristic(TO_WATCH)
        if not (self._inlet and client.services.get_characteristic(FROM_WATCH)):
            raise ZerotuiError(
                f"{client.address} is not a watch: it has no Nordic UART service. See `zerotui watch scan`."
            )

    @property
    def packet_size(self) -> int:
        """Return the largest packet, which may grow soon after connecting.

        No attribute holds more than 512 bytes, whatever the MTU.
        """
        return min(int(self._inlet.max_write_without_response_size), 512)

    async def listen(self, take: Callable[[bytes], None]) -> None:
        async with asyncio.timeout(_WRITE_SECONDS):
            await self._client.start_notify(FROM_WATCH, lambda _, packet: take(bytes(packet)))

    async def write(self, packet: bytes) -> None:
        async with asyncio.timeout(_WRITE_SECONDS):
            await self._client.write_gatt_char(self._inlet, packet, response=False)


@dataclass(frozen=True)
class BluetoothAdapter:
    """A Bluetooth adapter scans for watches and connects to one.

    The fields are more arguments for bleak's classes, by which tests give it another ``backend``.
    """

    adapter: Mapping[str, Any] = field(default_factory=dict)
    scanner: Mapping[str, Any] = field(default_factory=dict)
    client: Mapping[str, Any] = field(default_factory=dict)

    async def scan(self, seconds: float) -> list[FoundWatch]:
        """Find watches by service or by name, since the response that names the service may be missed."""
        found = await BleakScanner.discover(seconds, return_adv=True, **self.scanner)
        return [
            {"address": device.address.upper(), "name": one_line(device.name or "", 40), "rssi": seen.rssi}
            for device, seen in found.values()
            if SERVICE in seen.service_uuids or device.name == NAME
        ]

    async def _find(self, address: str, seconds: float) -> Any:
        # The system may keep the link of a worker that was killed, and a connected watch does not advertise.
        with suppress(NotImplementedError, BleakError):
            for device in await (await BleakAdapter.get(**self.adapter)).get_connected_devices([SERVICE]):
                if device.address.upper() == address:
                    return device
        if device := await BleakScanner.find_device_by_address(address, seconds, **self.scanner):
            return device
        raise ZerotuiError(
            f"The watch {address} was not found. Turn it on, bring it near, and disconnect other computers."
        )

    @asynccontextmanager
    async def connect(
        self, address: str, seconds: float, lost: Callable[[], None]
    ) -> AsyncIterator[UartPort]:
        """Connect to a watch, after looking for it for up to ``seconds``."""
        device = await self._find(address, seconds)
        client = BleakClient(device, lambda _: lost(), timeout=_CONNECT_SECONDS, **self.client)
        try:
            await client.connect()
            yield UartPort(client)
        finally:
            with suppress(Exception):  # what ended the link says more
                await asyncio.wait_for(client.disconnect(), _LEAVE_SECONDS)
