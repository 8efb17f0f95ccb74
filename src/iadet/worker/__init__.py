"""Background training: what to compute next, publishing and recovery."""
