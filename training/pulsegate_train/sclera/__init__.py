"""Training of the sclera and vessel networks, on generated eyes."""
