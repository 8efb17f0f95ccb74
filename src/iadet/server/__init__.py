"""The editor's page and its HTTP API."""

from iadet.server.running import serve

__all__ = ["serve"]
