"""These events have moved to their features' schemas."""

from zerotui.workbench.costs.schema import BudgetChanged
from zerotui.workbench.graphs.schema import GraphChanged
from zerotui.workbench.notes.schema import NoteChanged
from zerotui.workbench.repos.schema import OverlapFound
from zerotui.workbench.schedules.schema import AutomationTried

__all__ = ["AutomationTried", "BudgetChanged", "GraphChanged", "NoteChanged", "OverlapFound"]
