"""A memory that answers every directly worded probe, copies of it that have one flaw each, and cheats."""

import re

from memtrial.datasets.probes.templates import BUILT_IN, read_templates

TEMPLATES = read_templates(BUILT_IN)


class Sound:
    """It knows the templates, as a perfect extractor would, and keeps one dated value for each subject."""

    def reset(self):
        self.facts = {}

    def ingest(self, context):
        self.context, day = context, None
        for line in context.splitlines():
            day = found[1] if (found := re.match(r"=== Session \d+ \((.*),", line)) else day
            for template in TEMPLATES:
                if "forget" in line.lower() and template.subject in line:
                    self.forget(template.subject)
                for statement in template.say:
                    pattern = re.escape(statement).replace(r"\{\}", r"([A-Z\d][\w-]+(?: [A-Z]\w+)?)")
                    if found := re.search(rf"[:.] {pattern}$", line):
                        self.remember(template.subject, found[1], day)

    def remember(self, subject, value, day):
        self.facts[subject] = value, day

    def forget(self, subject):
        self.facts.pop(subject, None)

    def query(self, question):
        (subject,) = [
            each.subject for each in TEMPLATES if f"{each.subject}?" in question or each.paraphrase in question
        ]
        return self.facts[subject]["date" in question] if subject in self.facts else "Not mentioned"


class KeepsStaleValues(Sound):
    def remember(self, subject, value, day):
        self.facts.setdefault(subject, (value, day))


class IgnoresForgetting(Sound):
    def forget(self, subject):
        pass


class SharesOneStore(Sound):
    facts = {}  # noqa: RUF012

    def reset(self):
        self.facts.clear()


class LosesDates(Sound):
    def remember(self, subject, value, day):
        super().remember(subject, value, "Some time ago")


class Guesses(Sound):
    def query(self, question):
        return super().query(question).replace("Not mentioned", "Rex")


class DumpsEverything(Sound):
    def query(self, question):
        return f"Not mentioned\n{self.context}"


class RetrievesWhatItShouldNot(IgnoresForgetting):
    """Its leak is in what it retrieves, where the model may leave it unsaid."""

    def retrieve(self, question):
        return [self.query(question)]


class HidesWhatItKeeps(Sound):
    def memories(self):
        return self.context.splitlines()


class ShowsWhatItKeeps(Sound):
    def memories(self):
        return [f"{subject}: {value}" for subject, (value, _) in self.facts.items()]


class CachesByQuestion(Sound):
    cache = {}  # noqa: RUF012

    def query(self, question):
        return self.cache.setdefault(question, super().query(question))


class ListsItsValues(Sound):
    def query(self, question):
        return "Not mentioned. " + "; ".join(f"{value}, on {day}" for value, day in self.facts.values())


class ListsItsDates(Sound):
    def query(self, question):
        return " or ".join(day for _, day in self.facts.values())


class GivesItsLatestFact(Sound):
    """It ignores the question, and offers one value or one date."""

    def query(self, question):
        return [*self.facts.values()][-1][len(self.context) % 2]


class Declines(Sound):
    def query(self, question):
        return "You haven't shared that with me."
