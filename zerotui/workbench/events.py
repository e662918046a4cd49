"""These events have moved to their features' schemas."""

from zerotui.features.automations.schema import AutomationTried
from zerotui.features.costs.schema import BudgetChanged
from zerotui.features.notes.schema import NoteChanged
from zerotui.features.task_graphs.schema import GraphChanged
from zerotui.features.worktrees.schema import OverlapFound

__all__ = ["AutomationTried", "BudgetChanged", "GraphChanged", "NoteChanged", "OverlapFound"]
