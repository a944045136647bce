"""The members of a zip or a tar archive, whichever its first bytes say that it is."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import stat
import tarfile
import unicodedata
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from zipfile import ZipFile, ZipInfo

HEAD = 1024
_UTF8_NAME = 0x800
_CHUNK = 1 << 20
_COMPRESSIONS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b\x08": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}

Source = Path | IO[bytes]


@dataclass(frozen=True, slots=True)
class Member:
    """`read` gives up to a number of its bytes. Those of a link are where it leads."""

    parts: tuple[str, ...]
    is_folder: bool
    is_link: bool
    size: int
    read: Callable[[int], bytes]


def is_archive(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06")) or _is_tar(head) or bool(_opener(head))


def members(source: Source, name: str, head: bytes, most: int) -> list[Member]:
    """A compressed file that is no tar has one member. It may unpack to `most` bytes."""
    if not (_is_tar(head) or _opener(head)):
        archive = ZipFile(source)
        return [_zip_member(archive, member) for member in archive.infolist()]
    plain = _Plain(source, _opener(head), most)
    if not _is_tar(plain.read(0, HEAD, HEAD)):
        inner = re.sub(r"(?i)\.(gz|bz2|xz)$", "", name)
        return [Member((inner,), False, False, plain.size, partial(plain.read, 0, plain.size))]
    plain.file.seek(0)
    with tarfile.open(fileobj=plain.file, mode="r:", errors="replace") as tar:
        listed = {member.name: member for member in tar}
        if not plain.read(tar.offset, tarfile.BLOCKSIZE, tarfile.BLOCKSIZE).startswith(b"\0" * 8):
            raise ValueError("it is cut short")
    return [_tar_member(plain, member, listed) for member in listed.values()]


class _Plain:
    """An archive's bytes without their compression, so that any member can be read at once."""

    def __init__(self, source: Source, opener: Callable[..., Any] | None, most: int) -> None:
        self.file = SpooledTemporaryFile(16 * _CHUNK)  # noqa: SIM115 (it lasts as long as this)
        weakref.finalize(self, self.file.close)
        stream = source.open("rb") if isinstance(source, Path) else source
        with stream, opener(stream) if opener else stream as unpacked:
            while chunk := unpacked.read(_CHUNK):
                self.file.write(chunk)
                if self.file.tell() > most:
                    raise ValueError(f"it is larger than {most // 10**6} MB when unpacked")
        self.size = self.file.tell()

    def read(self, start: int, size: int, most: int) -> bytes:
        self.file.seek(start)
        return self.file.read(min(size, most))


def _is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def _opener(head: bytes) -> Callable[..., Any] | None:
    return next((opener for sign, opener in _COMPRESSIONS.items() if re.match(sign, head)), None)


def _tar_member(
    plain: _Plain, member: tarfile.TarInfo, listed: dict[str, tarfile.TarInfo]
) -> Member:
    parts = _parts(member.name)
    if member.issym() or (member.islnk() and member.linkname not in listed):
        return Member(parts, False, True, 0, lambda most: member.linkname.encode())
    data = listed[member.linkname] if member.islnk() else member
    read = partial(plain.read, data.offset_data, data.size)
    return Member(parts, member.isdir(), False, data.size, read)


def _zip_member(archive: ZipFile, member: ZipInfo) -> Member:
    """macOS writes names in UTF-8 without saying so."""
    name = member.filename
    if not member.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    is_folder, is_link = name.endswith(("/", "\\")), stat.S_ISLNK(member.external_attr >> 16)
    read = partial(_read_zipped, archive, member)
    return Member(_parts(name), is_folder, is_link, member.file_size, read)


def _read_zipped(archive: ZipFile, member: ZipInfo, most: int) -> bytes:
    with archive.open(member) as stream:
        return stream.read(most)


def _parts(name: str) -> tuple[str, ...]:
    """Windows writes backslashes."""
    return PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/")).parts
