"""Finds the same question in two lists: by id, else by text and position."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence

from rapidfuzz import fuzz

from memtrial.io.text import normalized
from memtrial.records import Answer

_ALIKE = 90  # percent of characters: a mended typo, not another question


def same_gold(a: Answer, b: Answer) -> bool:
    """Tell whether two answers share a gold, or one of them does not state its gold."""
    if a.grading.get("rubric") and b.grading.get("rubric"):  # by which the answer is judged, whatever is shown as gold
        return list(map(normalized, a.grading["rubric"])) == list(map(normalized, b.grading["rubric"]))
    return not a.golds or not b.golds or not _golds(a).isdisjoint(_golds(b))


def same_wording(a: Answer, b: Answer) -> bool:
    first, second = normalized(a.question), normalized(b.question)
    alike = a.id == b.id and (not first or not second or fuzz.ratio(first, second) >= _ALIKE)
    return alike or first == second


def same_question(a: Answer, b: Answer) -> bool:
    identical = (a.id, a.question, a.golds, a.grading) == (b.id, b.question, b.golds, b.grading)  # usual, and quick
    return identical or (same_wording(a, b) and same_gold(a, b))


def pair_up(first: Sequence[Answer], second: Sequence[Answer]) -> dict[int, int]:
    """Pair the same questions of two runs one to one, by index. The order of the two changes nothing.

    The surest pairs are made first, since a question can be repeated and a subset can be numbered anew.
    """
    renamed = _renamed_episodes(first, second)
    episodes = [a.episode for a in first], [renamed.get(b.episode, b.episode) for b in second]
    keys: list[Callable[[Answer, str], Hashable]] = [
        lambda answer, episode: (normalized(answer.question), episode, answer.id),
        lambda answer, episode: (normalized(answer.question) or answer.id, episode),
        lambda answer, _: (normalized(answer.question), answer.id),
        lambda answer, _: (normalized(answer.question) or answer.id, answer.golds),
        lambda answer, _: normalized(answer.question) or answer.id,
        lambda answer, _: answer.id,
    ]
    pairs: dict[int, int] = {}
    for key in keys:
        free = defaultdict(list)
        for at in sorted(set(range(len(second))) - set(pairs.values())):
            free[key(second[at], episodes[1][at])].append(at)
        for index in sorted(set(range(len(first))) - set(pairs)):
            candidates = free[key(first[index], episodes[0][index])]
            if (
                partner := next((at for at in candidates if same_question(first[index], second[at])), None)
            ) is not None:
                pairs[index] = partner
                candidates.remove(partner)
    return pairs


def _renamed_episodes(first: Sequence[Answer], second: Sequence[Answer]) -> dict[str, str]:
    """Map episodes of the second list to those of the first, by the questions that each list has only once."""

    def episodes_by_text(answers: Sequence[Answer]) -> dict[str, str]:
        texts = [normalized(answer.question) for answer in answers]
        uses = Counter(texts)
        return {text: answer.episode for text, answer in zip(texts, answers, strict=True) if uses[text] == 1}

    ours, theirs = episodes_by_text(first), episodes_by_text(second)
    links = {(theirs[text], ours[text]) for text in ours.keys() & theirs.keys()}
    sources, targets = Counter(link[0] for link in links), Counter(link[1] for link in links)
    return {source: target for source, target in links if sources[source] == targets[target] == 1}


def match(rows: Sequence[Answer], slots: Sequence[Answer]) -> list[int | None]:
    """Find each row's question among the slots, and return its index. Rows that repeat a question get the same one."""
    by_id = {slot.id: index for index, slot in enumerate(slots)}
    by_text = defaultdict(list)
    for index, slot in enumerate(slots):
        by_text[normalized(slot.question)].append(index)
    by_text.pop("", None)

    found: list[int | None] = []
    for row in rows:
        named, worded = by_id.get(row.id), by_text.get(normalized(row.question))
        # An id that was counted another way would lead to a different question, which the text gives away.
        found.append(named if named is None or not worded or named in worded or not slots[named].question else None)
    taken, previous = set(found), -1
    for at, row in enumerate(rows):
        if found[at] is None and (worded := by_text.get(normalized(row.question))):
            # LoCoMo repeats some questions word for word, so the position decides among equals.
            found[at] = min(
                (slots[i].episode != row.episode, i in taken, not same_gold(row, slots[i]), i < previous, i)
                for i in worded
            )[-1]
            taken.add(found[at])
        if (placed := found[at]) is not None:
            previous = placed
    _place_reworded(rows, slots, found)
    return found


def _place_reworded(rows: Sequence[Answer], slots: Sequence[Answer], found: list[int | None]) -> None:
    """Give a row with unknown text the free slot at its position, if its gold or its text agrees."""
    taken, starts = set(found), {slot.episode: index for index, slot in reversed(list(enumerate(slots)))}
    for at, row in enumerate(rows):
        before = found[at - 1] if at and rows[at - 1].episode == row.episode else None
        index = starts.get(row.episode, 0) if before is None else before + 1
        if found[at] is None and row.question and index < len(slots) and index not in taken:
            slot = slots[index]
            if (row.golds and same_gold(row, slot)) or fuzz.ratio(
                normalized(row.question), normalized(slot.question)
            ) >= _ALIKE:
                found[at] = index
                taken.add(index)


def _golds(answer: Answer) -> set[str]:
    others = (*answer.grading.get("gold_ids", ()), *answer.grading.get("original_golds", ()))
    return {normalized(gold) for gold in (*answer.golds, *others)}
