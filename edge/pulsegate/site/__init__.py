"""One station's roster at many doors, by way of a broker that is trusted with nothing.

Every change to the station's roster has a revision. A door says how far it has come, and the
station sends what follows, so a message that is lost, repeated or replayed changes nothing.
"""
