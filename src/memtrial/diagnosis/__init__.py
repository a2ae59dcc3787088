"""Says why each wrong answer was wrong, from `classes.diagnose`. docs/reference/diagnosis.md has the method."""
