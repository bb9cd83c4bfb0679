"""Datasets on a Hugging Face hub. The library is slow to import, so that waits for the first request."""

from harness.hub.client import is_name
from harness.hub.downloads import Download, download

__all__ = ["Download", "download", "is_name"]
