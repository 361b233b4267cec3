"""Users' own documents, cut into passages."""

import asyncio
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from cardmesh import Context, File, localize
from cardmesh.tables import TableError, decode_text

from .library import Passage
from .wording import both

_FOLDER_VARIABLE = "COACH_DOCUMENTS"
_SUFFIXES = (".md", ".markdown", ".txt", ".rst")
_PASSAGE_LENGTH = 900
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])\s+")


async def own_passages(ctx: Context) -> tuple[list[Passage], list[str]]:
    """The passages of the request's `documents` and the worker's folder, and notes on the rest."""
    return await asyncio.to_thread(_read, await ctx.files("documents"), ctx.language)


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _read(files: list[File], language: str) -> tuple[list[Passage], list[str]]:
    notes, skipped = [], []
    if folder := os.environ.get(_FOLDER_VARIABLE):
        try:
            files = [*files, *_files_in(Path(folder).expanduser())]
        except OSError as error:
            text = both(
                f"The folder in {_FOLDER_VARIABLE} cannot be read ({error.strerror}).",
                f"无法读取 {_FOLDER_VARIABLE} 指定的文件夹（{error.strerror}）。",
            )
            notes.append(localize(text, language))
    passages = []
    numbers: Counter[str] = Counter()
    for file in dict.fromkeys(files):
        if (content := _text_of(file)) is None:
            skipped.append(file.name)
            continue
        name = re.sub(r"[\[\]]", "", file.name)  # Brackets enclose a citation.
        for title, passage in _cut(content, Path(name).stem):
            numbers[name] += 1
            passages.append(Passage(f"{name}#{numbers[name]}", title, passage))
    if skipped:
        names = ", ".join(skipped[:5]) + ("…" if len(skipped) > 5 else "")
        text = both(
            f"Not searched, because only text and Markdown are read: {names}",
            f"只能读取文本和 Markdown，以下文件未检索：{names}",
        )
        notes.append(localize(text, language))
    return passages, notes


def _files_in(folder: Path) -> Iterator[File]:
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from _files_in(path)
        else:
            yield File(path.name, path.read_bytes() if path.suffix.lower() in _SUFFIXES else b"")


def _text_of(file: File) -> str | None:
    if Path(file.name).suffix.lower() not in ("", *_SUFFIXES):
        return None
    try:
        return decode_text(file.content, file.name)
    except TableError:
        return None


def _cut(text: str, title: str) -> Iterator[tuple[str, str]]:
    """Each section under its heading; a long one in pieces that end with a sentence."""
    parts = re.split(r"^#{1,6} +(.+)$", "\n".join(text.splitlines()), flags=re.MULTILINE)
    for heading, body in zip([title, *parts[1::2]], parts[::2], strict=True):
        piece = ""
        for sentence in sentences(" ".join(body.split())):
            for start in range(0, len(sentence), _PASSAGE_LENGTH):
                part = sentence[start : start + _PASSAGE_LENGTH]
                if len(piece) + len(part) > _PASSAGE_LENGTH and piece:
                    yield heading.strip(), piece
                    piece = ""
                piece = f"{piece} {part}".strip()
        if piece:
            yield heading.strip(), piece
