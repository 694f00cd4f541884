from pulsegate.access.cues import Cue


def test_each_cue_differs_by_sound_alone_and_by_light_alone():
    def heard(cue, *outputs):
        return tuple(cue.outputs(step / 10 + 0.05)[name] for step in range(20) for name in outputs)

    assert len({heard(cue, "buzzer") for cue in Cue}) == len(Cue)
    assert len({heard(cue, "red", "green") for cue in Cue}) == len(Cue)
