"""The protocol of release 0.2.0, so that revocations go on arriving while a site is upgraded.

A door says how far it has come through the station's revisions, and is sent what follows.
Nothing is proved, so such a door is never shown as in step.
"""
