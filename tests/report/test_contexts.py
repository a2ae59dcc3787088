"""What the page keeps of a long context."""

import pytest

from memtrial.report.contexts import Excerpt, Piece, _fitted

LINES = [
    line for day in (1, 2, 3) for line in (f"=== Session {day} ({day} May) ===", *(f"{day}.{n} " * 9 for n in range(9)))
]


@pytest.mark.parametrize("marked", [11, 15, 19])
@pytest.mark.parametrize("room", [50, 400])
def test_a_marked_turn_stands_under_its_own_sessions_heading_and_no_other(marked, room):
    whole = Excerpt([Piece(at, text, ((0, 3),) * (at == marked)) for at, text in enumerate(LINES)], "evidence")
    heading, *turns = (piece.text for piece in _fitted(_fitted(whole, 500), room).pieces)
    assert heading == "=== Session 2 (2 May) ==="
    assert LINES[marked] in turns
    assert all(turn.startswith("2.") for turn in turns)
