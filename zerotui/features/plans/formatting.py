"""These functions word a plan, for the command line, the inbox and the UI alike."""

from collections import Counter

from zerotui.features.plans.schema import PlanDetails, PlanSummary, StepRow
from zerotui.text.strings import count, printable

_NOUNS = {
    "mkdir": "new folder",
    "move": "move",
    "write": "new file",
    "edit": "edit",
    "run": "irreversible command",
    "rmdir": "removed folder",
    "delete": "deleted file",
}


def standing(plan: PlanSummary) -> str:
    """Return a plan's state, unless it has since been undone or completed by other plans."""
    if not plan["total"]:
        return "nothing to do"
    if not plan["followed_by"]:
        return plan["state"]
    if not plan["in_effect"]:
        return "undone"
    return "resumed" if plan["in_effect"] == plan["total"] else "partly in effect"


def proposed_by(plan: PlanSummary) -> str:
    """Return words to add to a sentence about a plan, if an agent proposed it."""
    return f", proposed by {printable(plan.get('proposer') or 'an agent')}" if plan["author"] else ""


def tally(plan: PlanDetails) -> str:
    kinds = Counter(action["kind"] for action in plan["actions"])
    return ", ".join(count(number, _NOUNS[kind]) for kind, number in kinds.items()) or "nothing to do"


def destinations(plan: PlanDetails) -> str:
    """Say how many photos go to each folder."""
    moves = (each for each in plan["actions"] if plan["kind"] == "photos" and each["source"])
    folders = Counter((each["path"] or "").partition("/")[0] for each in moves)
    in_order = sorted(folders, key=lambda name: (name[0].isdigit(), name))
    return " · ".join(f"{name}: {folders[name]:,}" for name in in_order)


def subject(action: StepRow) -> str:
    return printable(action["command"] or " → ".join(filter(None, (action["source"], action["path"]))))


def outcome(action: StepRow) -> str:
    if not (receipt := action["receipt"]):
        return "applied later" if action["in_effect"] else ""
    if receipt["outcome"] == "applied" and action["in_effect"] is False:
        return "undone"
    return "under way" if receipt["outcome"] == "intended" else receipt["outcome"].replace("_", " ")


def preview(plan: PlanDetails, most_moves: int | None = None) -> list[str]:
    """List a plan's steps. Only moves that went as planned are ever left out."""
    lines = [f"In {printable(plan['root'])}: {tally(plan)}", *filter(None, [destinations(plan)])]
    moves = 0
    for action in plan["actions"]:
        detail = action["receipt"]["detail"] if action["receipt"] else ""
        is_plain = action["kind"] == "move" and not detail
        moves += is_plain
        if is_plain and most_moves is not None and moves > most_moves:
            continue
        warning = "irreversible" if action["irreversible"] else ""
        remarks = ", ".join(filter(None, (warning, printable(action["note"] or ""), outcome(action))))
        remark = f"  ({remarks})" if remarks else ""
        lines.append(f"{action['step']:>5}  {action['kind']:<6} {subject(action)}{remark}")
        lines += [f"{'':9}{printable(line)}" for line in (*(action["diff"] or ()), *detail.splitlines())]
    if most_moves is not None and moves > most_moves:
        lines.append(
            f"{'':7}and {moves - most_moves:,} more moves; `zerotui plan show {plan['id']}` lists all."
        )
    return [*lines, *plan["notes"]]
