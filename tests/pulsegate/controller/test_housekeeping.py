import threading

from pulsegate.controller.health import Health
from pulsegate.controller.housekeeping import Housekeeping
from pulsegate.home import Home


class OneRound(threading.Event):
    def wait(self, timeout=None):
        self.set()


def test_a_jump_and_a_failed_backup_each_raise_one_alarm(home, store, clock):
    (home / "settings.toml").write_text(f"[backup]\nfolder = '{home}/unmounted'")
    chores = Housekeeping(Home(home, clock), store, health := Health())
    store.time.keep()
    clock.wall += 86_400
    for _ in range(2):
        chores.serve(OneRound())
    alarms = [event.detail for event in store.events(9) if event.kind == "alarm"]
    assert alarms == ["clock fault", "backup fault"]
    store.time.confirm()
    chores.serve(OneRound())
    assert list(health.faults) == ["backup"]
