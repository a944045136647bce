"""Sorting uploads by whose they are."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from itertools import takewhile

from ...files import decode
from ..lms import BLACKBOARD, CANVAS
from ..lms.people import Sender
from .manifests import claimed_students, stamped_team
from .names import original, stem
from .stamps import Stamp
from .tree import Node, Refused, Unreadable, Walk

_RECEIPT = re.compile(r"[^:\n]+: *(?P<name>.*) \((?P<id>[^()\n]+)\)")


@dataclass(frozen=True)
class Upload:
    """One file, folder or archive. Without a `stamp`, `student` is a manifest's word or a name.

    Attributes:
        escapes: it is a link that leads out of the folder that it was found in.
        label: its own name, where that could be a student's and is not the manifest's.
    """

    student: str
    node: Node
    stamp: Stamp | None = None
    escapes: bool = False
    label: str = ""

    @property
    def order(self) -> float | None:
        return self.stamp.order if self.stamp else None


@dataclass(frozen=True)
class Handin:
    """All that one student or team handed in, the earliest upload first."""

    student: str
    uploads: Sequence[Upload]

    @cached_property
    def sender(self) -> Sender:
        latest_first = [upload for upload in reversed(self.uploads) if not upload.escapes]
        named = list(filter(None, (claimed_students(upload.node) for upload in latest_first)))
        stamped = (stamped_team(upload.node, self.student) for upload in latest_first)
        claims = named[0] if named else next(stamped, ())
        dropped = tuple(sorted({name for names in named for name in names} - set(claims)))
        stamps = [upload.stamp for upload in latest_first if upload.stamp] or [Stamp("")]
        address = next(filter(None, (stamp.address for stamp in stamps)), "")
        label = self.uploads[-1].label
        return Sender(self.student, stamps[0].name, stamps[0].lms, claims, label, address, dropped)

    def digest(self) -> str | None:
        """A hash of every name and byte. None if some cannot be read."""
        digest = sha256()
        with suppress(Refused, Unreadable):
            for upload in self.uploads:
                if upload.escapes:
                    return None
                digest.update(ascii((upload.node.origin, upload.stamp)).encode())
                walk = Walk(unpack=False)
                for path, node in walk.files(upload.node):
                    digest.update(ascii((str(path), sha256(node.read()).digest())).encode())
                digest.update(ascii(walk.problems).encode())
            return digest.hexdigest()
        return None


def gather(uploads: list[Upload]) -> list[Handin]:
    by_student: dict[str, dict[str, Upload]] = defaultdict(dict)
    for upload in _told_apart(list(_without_false_stamps(_with_usernames(uploads)))):
        by_student[upload.student.casefold()][upload.node.origin] = upload
    groups = (sorted(by_student[name].values(), key=_arrival) for name in sorted(by_student))
    return [Handin(group[-1].student, group) for group in groups]


def _with_usernames(uploads: list[Upload]) -> list[Upload]:
    """Blackboard joins title and username with an underscore. Its receipts say at which."""
    stamped = [(u, u.stamp) for u in uploads if u.stamp and u.stamp.lms == BLACKBOARD]
    heads = {upload.student for upload, _ in stamped}
    known = {u.student: found for u, stamp in stamped if not stamp.file and (found := _receipt(u))}
    titles = {head.removesuffix(id) for head, (id, _) in known.items()}
    if not titles and len(heads) > 1:
        columns = zip(*(head.split("_")[:-1] for head in heads), strict=False)
        shared = takewhile(lambda words: len(set(words)) == 1, columns)
        titles = {"".join(f"{words[0]}_" for words in shared)} - {""}
    mended = {}
    for upload, stamp in stamped:
        rests = [upload.student[len(t) :] for t in titles if upload.student.startswith(t)]
        guess = min(rests, key=len, default=upload.student.rpartition("_")[2])
        student, name = known.get(upload.student, (guess, ""))
        stamp = replace(stamp, student=student, name=name)
        mended[upload.node] = replace(upload, student=student, stamp=stamp)
    return [mended.get(upload.node, upload) for upload in uploads]


def _receipt(upload: Upload) -> tuple[str, str] | None:
    """The username and the name, from a first line such as `Name: Ann Lee (ann)`."""
    with suppress(Unreadable):
        found = None if upload.escapes else _RECEIPT.match(decode(upload.node.read())[:500])
        if found and upload.student.endswith(f"_{found['id']}"):
            return found["id"], found["name"]
    return None


def _without_false_stamps(uploads: list[Upload]) -> Iterator[Upload]:
    """`ann_1_2_x.zip` and `bo_1_2_x.zip` only look like Canvas's names: an id has one owner."""
    names = defaultdict(set)
    for upload in uploads:
        if upload.stamp and upload.stamp.name and upload.stamp.lms == CANVAS:
            names[upload.student].add(upload.stamp.name)
    for upload in uploads:
        if upload.stamp and len(names[upload.student]) > 1:
            student = (*claimed_students(upload.node), stem(upload.node.name))[0]
            upload = replace(upload, student=student, stamp=None)
        yield upload


def _told_apart(uploads: list[Upload]) -> Iterator[Upload]:
    """`ann.zip` and `bo.zip` are two people's, even if both manifests say `ann`."""
    names = defaultdict(set)
    for upload in uploads:
        if not upload.stamp and (name := original(upload.label)[0] or _names_itself(upload)):
            names[upload.student.casefold()].add(name.casefold())
    for upload in uploads:
        is_contested = upload.label and len(names[upload.student.casefold()]) > 1
        yield replace(upload, student=original(upload.label)[0]) if is_contested else upload


def _names_itself(upload: Upload) -> str:
    return upload.student if upload.student.casefold() in upload.node.name.casefold() else ""


def _arrival(upload: Upload) -> tuple[float, int, str]:
    return upload.order or 0, original(upload.node.name)[1], upload.node.origin
