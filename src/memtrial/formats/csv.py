"""Writes a CSV file with one row per question, for a spreadsheet."""

from pathlib import Path

from memtrial.analysis.metrics import question_frame, verdicts_by_question
from memtrial.diagnosis.classes import class_column
from memtrial.io.csv_cells import escape_formula
from memtrial.io.files import write_text
from memtrial.results.run_folder import RunFolder


def export(run: RunFolder, file: Path) -> None:
    import pandas

    frame = question_frame(run.answers, run.scores)
    measures = zip(*(frame[name] for name in ("status", "score", "token_f1", "evidence_recall")), strict=True)
    verdicts = verdicts_by_question(run.scores)
    rows = [
        {
            **{name: escape_formula(getattr(answer, name)) for name in ("id", "episode", "category", "question")},
            "gold": escape_formula(" | ".join(answer.golds)),
            "answer": escape_formula(answer.answer or ""),
            "status": status,
            "score": score,
            **{f"verdict_{verdict.repeat + 1}": verdict.score for verdict in verdicts[answer.id]},
            "token_f1": f1,
            "evidence_recall": recall,
            "context_tokens": answer.context_tokens,
            "prompt_tokens": answer.prompt_tokens,
            "completion_tokens": answer.completion_tokens,
            "class": cause,
        }
        for answer, cause, (status, score, f1, recall) in zip(run.answers, class_column(run), measures, strict=True)
    ]
    # The BOM tells Excel that this is UTF-8.
    write_text(file, "\ufeff" + pandas.DataFrame(rows, dtype=object).to_csv(index=False, lineterminator="\r\n"))
