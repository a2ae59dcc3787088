"""Holds a run's episodes on disk, since a race takes them in any order and a dataset may not fit in memory."""

import os
import pickle
from collections.abc import Iterable
from dataclasses import replace
from typing import IO, Any

from memtrial.records import Episode


class Shelf:
    """`file` is a temporary one."""

    def __init__(self, file: IO[bytes], episodes: Iterable[Episode]) -> None:
        self._file = file
        self._episodes = {each.id: (self._put(replace(each, leaks_in=None)), each.leaks_in) for each in episodes}
        self._lines: dict[str, int] = {}

    def episode(self, id: str) -> Episode:
        place, leaks_in = self._episodes[id]
        episode: Episode = self._get(place)
        return replace(episode, leaks_in=leaks_in)

    def keep_line(self, episode: str, line: bytes) -> None:
        """Keep an episode's line of contexts.jsonl."""
        self._lines[episode] = self._put(line)

    def has_line(self, episode: str) -> bool:
        return episode in self._lines

    def write_lines(self, contexts: IO[bytes]) -> None:
        """Write the lines in the dataset's order."""
        contexts.writelines(self._get(self._lines[id]) for id in self._episodes if id in self._lines)

    def _put(self, value: object) -> int:
        place = self._file.seek(0, os.SEEK_END)
        pickle.dump(value, self._file)
        return place

    def _get(self, place: int) -> Any:
        self._file.seek(place)
        return pickle.load(self._file)
