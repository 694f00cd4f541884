from contextlib import closing

import pytest

from pulsegate.access.door import Door
from pulsegate.controller.lock_timer import LockTimer
from pulsegate.errors import DeviceError


class Pin:
    def __init__(self, failures=0):
        self.levels, self.failures = [], failures

    def drive(self, released):
        if not released and self.failures:
            self.failures -= 1
            raise DeviceError("busy")
        self.levels.append(released)


@pytest.mark.parametrize("failures", [0, 2])
def test_it_relocks_when_its_clock_says_so_even_if_the_pin_balks(failures):
    pin, now = Pin(failures), [0.0]
    with closing(LockTimer(pin, Door(0.01), lambda: now[0])) as timer:
        timer.release()
        assert pin.levels == [True]
        now[0] = 0.01
        timer.wait_until_locked()
    assert pin.levels == [True, False]


def test_closing_locks_for_good():
    pin = Pin()
    timer = LockTimer(pin, Door(60), lambda: 0)
    timer.release()
    timer.close()
    with pytest.raises(DeviceError):
        timer.release()
    assert pin.levels == [True, False]
