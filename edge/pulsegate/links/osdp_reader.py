"""The door as a reader on an access panel's bus."""

from pulsegate.links.osdp_peripheral import OsdpPeripheral

OsdpReader = OsdpPeripheral
