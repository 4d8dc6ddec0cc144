"""How well groups and names agree with labels."""

from facefold.people.evaluation.metrics import Agreement, Scores, score_groups

__all__ = ["Agreement", "Scores", "score_groups"]
