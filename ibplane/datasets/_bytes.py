"""From a file to bytes, and from bytes to lines."""

import io
import tarfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO

from xopen import xopen

from ibplane.datasets._limits import BYTES, CHARACTERS, LIMITS, LimitError, check_limit
from ibplane.datasets._options import PIECE_BYTES, Options
from ibplane.datasets._tree import Content, suffix
from ibplane.datasets._unread import refuse_unread
from ibplane.datasets._words import offer, option

ZIP = b"PK\x03\x04"
_HELD_BYTES = 64_000_000  # of a text file that is read whole; its encoding and quoting are judged by these


@contextmanager
def refusing_damage(kind: str, passing: type[Exception] = LimitError) -> Iterator[None]:
    """Turn a parser's failure into one line. On damaged bytes, parsers raise errors of every type."""
    try:
        yield
    except (passing, MemoryError):
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:120]
        raise ValueError(f"the {kind} is cut off or damaged ({cause}); get or save it again") from error


class File:
    """A file on disk or out of an archive. Compression is known by its first bytes, and undone."""

    def __init__(self, name: str, content: Content) -> None:
        self.suffix, self.content = suffix(name), content
        with self.open() as stream:
            self.start: bytes = stream.read(2048)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with ExitStack() as stack:
            raw = io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")
            stack.enter_context(raw)
            # A name would decide in place of the content, and browsers unpack a .gz without renaming it.
            getattr(raw, "raw", raw).name = ""  # type: ignore[misc]
            stream = stack.enter_context(xopen(raw, "rb", threads=0))
            self._compressed = stream is not raw
            if self._compressed or isinstance(self.content, zipfile.Path):
                stack.enter_context(refusing_damage("compressed file", passing=ValueError))
            yield stream

    @cached_property
    def size(self) -> int:
        """The bytes after decompression, which are counted without being held. Raises past the limit."""
        with self.open() as stream:
            size = 0 if self._compressed else stream.seek(0, io.SEEK_END)
            while size <= LIMITS[BYTES] and (block := stream.read(1 << 17)):
                size += len(block)
        check_limit(BYTES, size)
        return size

    def seekable(self) -> Path | io.BytesIO:
        """The content, for a library that moves about in it."""
        if isinstance(self.content, Path) and not self._compressed:
            return self.content
        return self.in_memory()

    def in_memory(self) -> io.BytesIO:
        with self.open() as stream:
            return io.BytesIO(stream.read(self.size))

    @cached_property
    def zipped(self) -> dict[str, int]:
        """The size of each file in it, if it is a zip archive of any kind."""
        if not self.start.startswith(ZIP):
            return {}
        with refusing_damage("zip archive or workbook"), zipfile.ZipFile(self.seekable()) as archive:
            return {member.filename: member.file_size for member in archive.infolist() if not member.is_dir()}

    def check_unzipped_size(self) -> None:
        check_limit(BYTES, sum(self.zipped.values()))

    def unpacked(self, lazily: bool = False) -> dict[str, Content] | None:
        """The files in it, if it is a zip or tar archive."""
        refuse_unread(self.start, self.zipped)
        if self.zipped:
            if not lazily:
                self.check_unzipped_size()
            root = zipfile.Path(self.seekable())
            return {name: root / name for name in self.zipped}
        if self.start[257:262] != b"ustar" or b"\0" not in self.start[:100]:
            return None
        files: dict[str, Content] = {}
        size = 0
        with self.open() as stream, refusing_damage("tar archive"), tarfile.open(None, "r|", stream) as tar:
            for member in filter(tarfile.TarInfo.isfile, tar):
                check_limit(BYTES, size := size + member.size, "unpack the archive")
                files[member.name] = tar.extractfile(member).read()  # type: ignore[union-attr]
        return files

    def text(self, options: Options) -> "Text":
        refuse_unread(self.start, self.zipped)
        with self.open() as stream:
            head = stream.read(PIECE_BYTES if options.streamed else min(self.size, _HELD_BYTES))
            whole = not stream.read(1)
        encoding = options.encoding or _detect_encoding(head)
        if encoding == "ascii" and not (whole or options.encoding):
            encoding = "utf-8"
        return Text(head, None if whole else self, encoding, self.suffix, options.skip_rows or 0)


def _detect_encoding(data: bytes) -> str:
    import chardet

    # Older code pages, such as those of DOS and mainframes, would only be mistaken for Windows' own.
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1, compat_names=False)
    return found["encoding"] or "utf-8"


@dataclass(frozen=True)
class Text:
    """A text file, decoded as it is read so that it is never held twice."""

    head: bytes
    longer: File | None  # the file, if `head` is not all of it
    encoding: str
    suffix: str = ""
    skip: int = 0
    fenced: bool = False  # whether the skipped lines open a code block in Markdown

    @contextmanager
    def open(self) -> Iterator[io.TextIOWrapper]:
        """A stream past any byte-order mark and skipped lines. Only LF, CR and CRLF end a line."""
        with self.longer.open() if self.longer else io.BytesIO(self.head) as raw:
            try:
                stream = io.TextIOWrapper(raw, self.encoding, newline="")
            except LookupError:
                raise ValueError(f"unknown encoding {self.encoding!r}; try utf-8 or cp1252") from None
            with stream:
                try:
                    if self.head[:4].decode(self.encoding, "ignore").startswith("\ufeff"):
                        stream.read(1)
                    for _ in islice(stream, self.skip):
                        pass
                    yield stream
                except UnicodeError:
                    raise ValueError(
                        f"the file is not text in {self.encoding}" + offer(f"; give its {option('encoding')}")
                    ) from None

    def read(self, characters: int = -1) -> str:
        if self.longer and characters < 0:
            check_limit(BYTES, self.longer.size)
        with self.open() as stream:
            return stream.read(characters)

    def lines(self) -> Iterator[str]:
        with self.open() as stream:
            yield from bounded_lines(stream, self.skip)

    def skipping(self, lines: int) -> "Text":
        return replace(self, skip=self.skip + lines)

    def rows_at_once(self, options: Options) -> int:
        start = self.head[:200_000]
        row_bytes = len(start) / (start.count(b"\n") or start.count(b"\r") or 1)
        width = max(map(start.count, b",;\t|")) * row_bytes / max(len(start), 1)
        return options.rows_at_once(row_bytes, width)


def bounded_lines(stream: io.TextIOWrapper, skipped: int) -> Iterator[str]:
    longest, number = 2 * LIMITS[CHARACTERS], skipped
    while line := stream.readline(longest):
        number += 1
        if len(line) == longest:
            check_limit(CHARACTERS, longest, f"shorten or split line {number}")
        yield line
