"""This check tells whether a plan has reached its goal, from the files and never from the receipts."""

from zerotui.features.plans import photo_dates, photo_organiser
from zerotui.features.plans.data_model import Plan, version_from
from zerotui.features.plans.file_tree import FileTree
from zerotui.features.plans.progress import Work, counted
from zerotui.text.strings import printable


def _is_met(tree: FileTree, path: str, wanted: object) -> bool:
    if wanted == "no empty folder":
        return tree.nature(path) != "folder" or bool(tree.names(path))
    return tree.nature(path) == wanted if isinstance(wanted, str) else tree.has(path, version_from(wanted))


def check(tree: FileTree, plan: Plan) -> Work[list[str]]:
    """Return what is not as it should be."""
    goal = plan.body.goal
    unmet = []
    moves = {step.path: step for step in plan.body.steps if step.kind == "move" and "zone" in goal}
    with photo_dates.in_zone(goal.get("zone")):
        for tick, (path, wanted) in counted("Checking", list(goal["paths"].items())):
            yield tick
            try:
                if not _is_met(tree, path, wanted):
                    unmet.append(f"{printable(path)} is not as planned")
                elif path in moves and (
                    problem := photo_organiser.filing_problem(tree, path, moves[path].twin)
                ):
                    unmet.append(f"{printable(path)} {problem}")
            except OSError as error:
                unmet.append(f"{printable(path)} cannot be checked: {error.strerror}")
    return unmet
