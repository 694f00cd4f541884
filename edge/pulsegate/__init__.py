"""A door controller that opens only for an enrolled person with a heartbeat."""

import os

# Unless this is set before it is imported, onnxruntime reports its use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
