"""The real worker, with bleak on a virtual link that also holds the radios of the simulated watches.

Their firmware is in the test's process (``firmware.py``), at the other end of a socket.
"""

import asyncio
import json
import os

from bleak.exc import BleakBluetoothNotAvailableError, BleakBluetoothNotAvailableReason
from bumble.core import UUID, AdvertisingData
from bumble.device import Connection
from bumble.gatt import Characteristic, CharacteristicValue, Service
from bumble.hci import Address
from bumble.link import LocalLink

from tests.features.wearable.bumble_bleak import BumbleClient, BumbleScanner, adapter_of, virtual_device
from zerotui.features.wearable import worker
from zerotui.features.wearable.bluetooth import BluetoothAdapter

SERVICE, RX, TX = (f"6E40000{n}-B5A3-F393-E0A9-E50E24DCCA9E" for n in (1, 2, 3))


class Peripheral:
    def __init__(self, link: LocalLink, writer: asyncio.StreamWriter, about: dict) -> None:
        self.about = about
        self.device = device = virtual_device(link, about["name"], about["address"])
        self._writer = writer
        self._connection: Connection | None = None
        rights = Characteristic.Properties
        written = CharacteristicValue(write=lambda _, value: self._report("packet", data=bytes(value).hex()))
        inlet = Characteristic(RX, rights.WRITE_WITHOUT_RESPONSE, Characteristic.WRITEABLE, written)
        self._outlet = Characteristic(TX, rights.NOTIFY, Characteristic.READABLE, b"")
        if about["is_watch"]:
            device.add_service(Service(SERVICE, [inlet, self._outlet]))
        device.gatt_server.max_mtu = about["mtu"]
        device.on("connection", self._on_connection)

    def _report(self, kind: str, **fields: object) -> None:
        self._writer.write(
            json.dumps({"kind": kind, "address": self.about["address"], **fields}).encode() + b"\n"
        )

    def _on_connection(self, connection: Connection) -> None:
        self._connection = connection
        connection.on("disconnection", self._on_disconnection)
        self._report("connected")

    def _on_disconnection(self, reason: int) -> None:
        self._connection = None
        self._report("disconnected")
        self._advertising = asyncio.create_task(self.advertise())

    async def advertise(self) -> None:
        kinds = AdvertisingData.Type
        fields = [(kinds.COMPLETE_LOCAL_NAME, self.about["name"].encode())]
        fields += [(kinds.COMPLETE_LIST_OF_128_BIT_SERVICE_CLASS_UUIDS, bytes(UUID(SERVICE)))] * self.about[
            "is_watch"
        ]
        if self.about["is_on"]:
            await self.device.start_advertising(
                advertising_data=bytes(AdvertisingData(fields)),
                advertising_interval_min=20,
                advertising_interval_max=20,
            )

    async def obey(self, order: dict) -> None:
        if order["do"] == "notify" and self._connection:
            await self.device.notify_subscribers(self._outlet, bytes.fromhex(order["data"]))
        elif order["do"] == "switch":
            self.about["is_on"] = order["is_on"]
            if self._connection:
                await self._connection.disconnect()
            else:
                await (self.advertise() if order["is_on"] else self.device.stop_advertising())


class SimulatedBluetooth:
    adapter: BluetoothAdapter | None = None
    fault = ""

    async def open_adapter(self) -> BluetoothAdapter:
        self.adapter = self.adapter or await self._build()
        if self.fault:
            raise BleakBluetoothNotAvailableError("simulated", BleakBluetoothNotAvailableReason[self.fault])
        return self.adapter

    async def _build(self) -> BluetoothAdapter:
        reader, writer = await asyncio.open_unix_connection(os.environ["SIMULATED_WATCHES"])
        link, world = LocalLink(), json.loads(await reader.readline())
        central = virtual_device(link, "host", "F0:00:00:00:00:01")
        await central.power_on()
        self.fault, self._peripherals = world["fault"], {}
        for about in world["watches"]:
            self._peripherals[about["address"]] = peripheral = Peripheral(link, writer, about)
            await peripheral.device.power_on()
            await peripheral.advertise()
            if about["is_held"]:
                await central.connect(Address(about["address"]))
        self._obeying = asyncio.create_task(self._obey(reader))
        return BluetoothAdapter(
            adapter={"backend": adapter_of(central)},
            scanner={"backend": BumbleScanner, "central": central},
            client={"backend": BumbleClient, "central": central},
        )

    async def _obey(self, reader: asyncio.StreamReader) -> None:
        async for line in reader:
            if (order := json.loads(line))["do"] == "fault":
                self.fault = order["fault"]
            else:
                await self._peripherals[order["address"]].obey(order)


if __name__ == "__main__":
    worker.main(SimulatedBluetooth().open_adapter)
