"""What a process that runs a learner starts with. It imports nothing, since NumPy reads these as it loads."""

ENVIRONMENT = {
    "PYTORCH_ENABLE_MPS_FALLBACK": "1",
    "OPENBLAS_NUM_THREADS": "1",  # NumPy's spinning threads would take the cores from torch's
    "GOMP_SPINCOUNT": "1000",  # torch's own spin long by default, which wastes the core that a browser leaves them
}
GRACE_SECONDS = 4
"""For a worker to publish its weights, once it is told to stop."""
