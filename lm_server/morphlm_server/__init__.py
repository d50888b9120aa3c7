"""The gRPC server of morphlm. `Server` is its stable interface, and docs/server.md its manual."""

from morphlm_server.server import Server

__all__ = ["Server"]
