"""Team mode's files, kept in the database so that no machine needs another's disk."""

from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import Storage
from django.db import IntegrityError, transaction
from django.db.models import Sum

from curation.models import Chunk

CHUNK_BYTES = 4 << 20


class DatabaseStorage(Storage):
    """A name is written once: all of ours come from their content, or are random."""

    def _save(self, name: str, content: "File[Any]") -> str:
        content.seek(0)
        try:
            with transaction.atomic():
                number = 0
                while (part := content.read(CHUNK_BYTES)) or not number:
                    Chunk.objects.create(name=name, number=number, size=len(part), content=part)
                    number += 1
        except IntegrityError:
            pass  # Another machine has just stored the same.
        return name

    def _open(self, name: str, mode: str = "rb") -> "File[Any]":
        parts = list(Chunk.objects.filter(name=name).order_by("number").values_list("pk", flat=True))
        if not parts:
            raise FileNotFoundError(name)
        copy: IO[bytes] = SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115
        for part in parts:
            copy.write(Chunk.objects.values_list("content", flat=True).get(pk=part))
        copy.seek(0)
        return File(copy, name)

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def exists(self, name: str) -> bool:
        return Chunk.objects.filter(name=name).exists()

    def size(self, name: str) -> int:
        return int(Chunk.objects.filter(name=name).aggregate(size=Sum("size"))["size"] or 0)

    def delete(self, name: str) -> None:
        Chunk.objects.filter(name=name).delete()


def names_under(folder: str) -> list[str]:
    """At any depth, from that folder, oldest first."""
    prefix = f"{folder.rstrip('/')}/" if folder else ""
    found = Chunk.objects.filter(name__startswith=prefix, number=0).order_by("pk").values_list("name", flat=True)
    return [name.removeprefix(prefix) for name in found]
