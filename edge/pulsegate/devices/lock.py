"""The lock's output pin: high releases, low locks."""

from typing import Any

from pulsegate.errors import DeviceError


def gpio_module() -> Any:
    try:
        from RPi import GPIO
    except Exception as error:  # off a Pi it raises RuntimeError
        raise DeviceError(f"cannot load RPi.GPIO, which the lock needs: {error}") from error
    return GPIO


class LockPin:
    """Never calls `cleanup`, which would leave the pin floating."""

    def __init__(self, pin: int, gpio: Any) -> None:
        self._pin, self._gpio = pin, gpio
        try:
            gpio.setwarnings(False)
            gpio.setmode(gpio.BCM)
            gpio.setup(pin, gpio.OUT, initial=gpio.LOW)
        except Exception as error:  # RPi.GPIO and rpi-lgpio raise different classes
            raise DeviceError(f"cannot claim GPIO {pin} for the lock: {error}") from error

    def drive(self, released: bool) -> None:
        try:
            self._gpio.output(self._pin, self._gpio.HIGH if released else self._gpio.LOW)
        except Exception as error:
            raise DeviceError(f"cannot drive GPIO {self._pin} for the lock: {error}") from error
