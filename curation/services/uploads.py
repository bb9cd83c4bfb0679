"""Saving a file that a browser or a client has sent."""

import re
from itertools import count
from pathlib import Path

from django.core.files.uploadedfile import UploadedFile


def save_upload(file: UploadedFile, folder: Path) -> Path:
    """Under a harmless form of its name, which tells its format. No file of the folder is replaced."""
    name = re.sub(r"[^\w.-]+", "-", file.name or "").lstrip(".-")[-60:] or "upload"
    paths = (folder / (f"{number}-{name}" if number else name) for number in count())
    path = next(each for each in paths if not each.exists())
    with path.open("wb") as copy:
        copy.writelines(file.chunks())
    return path
