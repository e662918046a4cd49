"""A back end for bleak on bumble's Bluetooth stack, whose devices share a link inside one process."""

from typing import Any

from bleak.assigned_numbers import CHARACTERISTIC_PROPERTIES
from bleak.backends.adapter import BaseBleakAdapter
from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.client import BaseBleakClient, NotifyCallback
from bleak.backends.device import BLEDevice
from bleak.backends.scanner import AdvertisementData, BaseBleakScanner
from bleak.backends.service import BleakGATTService, BleakGATTServiceCollection
from bleak.uuids import normalize_uuid_str
from bumble.controller import Controller
from bumble.core import UUID, AdvertisingData
from bumble.device import Advertisement, Connection, Device, Peer
from bumble.hci import Address
from bumble.link import LocalLink
from bumble.transport.common import AsyncPipeSink


def virtual_device(link: LocalLink, name: str, address: str) -> Device:
    """A device on `link`. Add its services, then await its `power_on()`."""
    controller = Controller(name, link=link, public_address=address)
    return Device.with_hci(name, Address(address), controller, AsyncPipeSink(controller))


def _uuid(uuid: UUID) -> str:
    return normalize_uuid_str(uuid.to_hex_str("-"))


def adapter_of(central: Device) -> type[BaseBleakAdapter]:
    """bleak gives an adapter no arguments of ours."""

    class BumbleAdapter(BaseBleakAdapter):
        @classmethod
        async def get(cls, **_: Any) -> BaseBleakAdapter:
            return cls()

        async def get_connected_devices(self, service_uuids: frozenset[str]) -> list[BLEDevice]:
            return [BLEDevice(str(each.peer_address), None, None) for each in central.connections.values()]

    return BumbleAdapter


class BumbleScanner(BaseBleakScanner):
    def __init__(self, callback: Any, service_uuids: Any, mode: str, *, central: Device, **_: Any) -> None:
        super().__init__(callback, service_uuids)
        self._central = central

    async def start(self) -> None:
        self._central.on("advertisement", self._on_advertisement)
        await self._central.start_scanning()

    async def stop(self) -> None:
        self._central.remove_listener("advertisement", self._on_advertisement)
        await self._central.stop_scanning()

    def _on_advertisement(self, seen: Advertisement) -> None:
        kinds = AdvertisingData.Type
        name = seen.data.get(kinds.COMPLETE_LOCAL_NAME)
        listed = seen.data.get(kinds.COMPLETE_LIST_OF_128_BIT_SERVICE_CLASS_UUIDS) or []
        uuids = [_uuid(uuid) for uuid in listed]
        if self.is_allowed_uuid(uuids):
            address = str(seen.address)
            data = AdvertisementData(name, {}, {}, uuids, None, seen.rssi, ())
            device = self.create_or_update_device(address, address, name, None, data)
            self.call_detection_callbacks(device, data)


class BumbleClient(BaseBleakClient):
    def __init__(self, address: Any, *, central: Device, **kwargs: Any) -> None:
        super().__init__(address, **kwargs)
        self._central = central
        self._connection: Connection | None = None

    @property
    def is_connected(self) -> bool:
        return self._connection is not None

    @property
    def mtu_size(self) -> int:
        return self._connection.att_mtu if self._connection else 23

    async def connect(self, pair: bool, **kwargs: Any) -> None:
        held = self._central.find_connection_by_bd_addr(address := Address(self.address))
        self._connection = held or await self._central.connect(address, timeout=self._timeout)
        self._connection.on("disconnection", self._on_disconnection)
        peer = Peer(self._connection)
        await peer.request_mtu(517)
        self.services = BleakGATTServiceCollection()
        for found in await peer.discover_services():
            service = BleakGATTService(found, found.handle, _uuid(found.uuid))
            self.services.add_service(service)
            for proxy in await found.discover_characteristics():
                flags = [n for bit, n in CHARACTERISTIC_PROPERTIES.items() if bit & proxy.properties]
                self.services.add_characteristic(
                    BleakGATTCharacteristic(
                        proxy, proxy.handle, _uuid(proxy.uuid), flags, self._payload_size, service
                    )
                )

    def _payload_size(self) -> int:
        return self.mtu_size - 3

    def _on_disconnection(self, reason: int) -> None:
        self._connection = None
        if self._disconnected_callback:
            self._disconnected_callback()

    async def disconnect(self) -> None:
        if self._connection:
            await self._connection.disconnect()

    async def read_gatt_char(self, characteristic: BleakGATTCharacteristic, **_: Any) -> bytearray:
        return bytearray(await characteristic.obj.read_value())

    async def write_gatt_char(
        self, characteristic: BleakGATTCharacteristic, data: Any, response: bool
    ) -> None:
        assert len(data) <= self._payload_size(), "a write is longer than a packet"
        await characteristic.obj.write_value(bytes(data), with_response=response)

    async def start_notify(
        self, characteristic: BleakGATTCharacteristic, callback: NotifyCallback, **_: Any
    ) -> None:
        await characteristic.obj.subscribe(lambda value: callback(bytearray(value)))

    async def stop_notify(self, characteristic: BleakGATTCharacteristic) -> None:
        await characteristic.obj.unsubscribe()

    async def _unsupported(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("the test backend has no pairing and no descriptors")

    pair = unpair = read_gatt_descriptor = write_gatt_descriptor = _unsupported
