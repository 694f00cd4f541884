"""Controllers as processes, around a real broker. `pulsegate-train bench` runs twenty."""

import shutil
from contextlib import closing

import pytest

from pulsegate.links.broker import CONNECTED, Broker
from pulsegate.settings import MqttSettings
from pulsegate_train.bench.fleet import upsets
from pulsegate_train.bench.running.site import Fleet, Mosquitto

pytestmark = pytest.mark.fleet


def test_enrol_once_revoke_once_and_agree_after_every_upset(
    enrolled, home, people, tmp_path, until
):
    shutil.copytree(home, tmp_path / "station")
    with closing(Fleet(tmp_path)) as fleet:
        for cuttable in (True, False):
            fleet.join(fleet.add_door(cuttable))
        for name, files in (("Cy", people[2]), ("Di", people[3])):
            fleet.station.command("enroll", name, "--consent", *files.enrolment())
        until(fleet.agrees, 90)
        assert fleet.doors[1].command("identify", *people[2].probe()) == "granted: Cy\n"
        fleet.station.command("suspend", "Cy")
        until(fleet.agrees)
        assert "suspended" in fleet.doors[1].command("identify", *people[2].probe())
        assert len(upsets(fleet)) == 5
        until(lambda: fleet.station.command("site").count("online\tin step") == 2)
        fleet.station.command("site", "remove", "door0")
        until(lambda: not fleet.doors[0].store.people.enrolled())


def test_over_tls_only_a_broker_with_the_right_certificate_is_believed(
    tmp_path, certificate, until
):
    path, authority = certificate(tmp_path / "broker.pem")
    with closing(Mosquitto(tmp_path, f"certfile {path}\nkeyfile {path}")) as broker:
        settings = MqttSettings(host="localhost", port=broker.port, tls="on")
        with closing(Broker(settings, authority, ["a"])) as client:
            assert next(client.receive(30)).topic == CONNECTED
        with closing(Broker(settings, certificate(tmp_path / "other.pem")[1], ["a"])) as client:
            until(lambda: "certificate" in client.fault)
            assert list(client.receive(0)) == []
