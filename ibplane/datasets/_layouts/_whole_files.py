"""Files that each hold one document, in a folder for each class or without labels."""

from ibplane.datasets._bytes import Text
from ibplane.datasets._corpus import Corpus, LeftOut, remarks
from ibplane.datasets._layouts._opener import Opener, Parts
from ibplane.datasets._limits import CHARACTERS, LIMITS, check_limit
from ibplane.datasets._tree import Folder, files_in, is_paperwork, is_table
from ibplane.datasets._words import counted, listing, option

_FILES_AT_ONCE = 1_000


def folder_per_class(opener: Opener, name: str, folders: Folder) -> Parts:
    empty = set(folders)
    for part in _read_files(opener, name, folders):
        empty -= set(part.labels)
        yield part
    yield remarks([f"{name}: a folder for each class"])
    if readmes := [place for place, _ in files_in(name, folders) if is_paperwork(place.split("/")[-1], b"")]:
        yield remarks(warnings=[f"read as documents: {listing(readmes, 3)}; remove them if they are not"])
    if empty:
        yield remarks(warnings=[f"{name}: no documents in {listing(sorted(empty))}"])


def file_per_text(opener: Opener, name: str, files: Folder) -> Parts:
    several_lines = False
    for part in _read_files(opener, name, files):
        several_lines |= any("\n" in text for text in part.texts)
        yield part
    if several_lines:
        yield remarks(
            warnings=[f"{name}: each file is one text; for one a line, give {option('format', 'lines')}"]
        )


def _read_files(opener: Opener, name: str, entries: Folder) -> Parts:
    """Each file's label is the name of the entry that it is, or is in."""
    files = [(key, *file) for key, entry in entries.items() for file in files_in(f"{name}/{key}", entry)]
    if tables := [place for _, place, _ in files if is_table(place)]:
        raise ValueError(f"{name} has tables among its documents ({listing(tables, 3)}); give one of them")
    if not files:
        raise ValueError(f"{name} holds no data files; check that it is the right folder")
    options, count = opener.options, 0
    Text(b"", None, options.encoding or "utf-8").read()  # An unknown encoding is no fault of one file.
    guesses: dict[str, list[str]] = {}
    for start in range(0, len(files), _FILES_AT_ONCE):
        texts, labels, kept, left_out = [], [], [], []
        for position, (label, place, content) in enumerate(files[start : start + _FILES_AT_ONCE]):
            file = opener.file(place, content)
            try:
                texts.append(_content(text := file.text(options)))
            except ValueError:
                if not options.labelled:
                    raise ValueError(
                        f"{place} is not plain text; remove it, or give its {option('encoding')}"
                    ) from None
                left_out.append(LeftOut(place, "not plain text in a known encoding"))
                continue
            check_limit(CHARACTERS, len(texts[-1]), f"shorten or split {place}")
            labels.append(label)
            kept.append(position)
            if text.encoding not in guesses:
                guesses[text.encoding] = [f"{place}: {line}" for line in text.guess_warning()]
        count += len(texts)
        yield Corpus(
            name=name, texts=texts, labels=labels, left_out=left_out, positions=kept if left_out else None
        )
    yield remarks(
        [f"{name}: {counted(count, 'file')}, one document each; encoding {listing(guesses)}"],
        [] if options.encoding else [line for lines in guesses.values() for line in lines],
    )


def _content(text: Text) -> str:
    """The text without its final line break, and with LF if all its lines end alike."""
    with text.open() as stream:
        content, ends = stream.read(3 * LIMITS[CHARACTERS]), stream.newlines
    if "\0" in content:
        raise ValueError("binary data")
    return (content.replace(ends, "\n") if isinstance(ends, str) else content).removesuffix("\n")
