"""How a memory rises and falls with the runs that are credited to it, and with time. No function stores."""

from dataclasses import replace

from zerotui.memory.bank import DAY, Bank
from zerotui.memory.block import is_hypothesis
from zerotui.memory.recall import Record
from zerotui.memory.rows import CONFIDENCES, Memory


def rank(bank: Bank, evidence: str) -> int:
    ladder = bank.policies["axes"]["evidence"]
    return int(ladder.index(evidence)) if evidence in ladder else 0


def reinforced(bank: Bank, memory: Memory, record: Record) -> Memory:
    """As it is, unless it has had enough good runs."""
    rules = bank.policies["promotion"]
    if (
        record.successes
        < rules["hypothesis_min_observations" if is_hypothesis(bank, memory) else "min_observations"]
    ):
        return memory
    higher = (step for step in rules["steps"] if rank(bank, step) > rank(bank, memory.evidence))
    earned = sum(
        record.successes >= rules[name] for name in ("min_observations", "high_confidence_observations")
    )
    confidence = CONFIDENCES[max(earned, CONFIDENCES.index(memory.confidence))]
    return replace(memory, status="verified", evidence=next(higher, memory.evidence), confidence=confidence)


def weakened(bank: Bank, memory: Memory) -> Memory:
    rules = bank.policies["rejection"]
    return replace(
        memory,
        status="deprecated" if is_hypothesis(bank, memory) else "active",
        evidence=bank.policies["axes"]["evidence"][max(rank(bank, memory.evidence) - 1, 0)],
        confidence=CONFIDENCES[max(CONFIDENCES.index(memory.confidence) - 1, 0)],
        decay=round(min(memory.decay, max(memory.decay * rules["weaken_factor"], rules["weaken_floor"])), 4),
    )


def decay_of(bank: Bank, memory: Memory, record: Record, usual_quality: float) -> float:
    """The lowest factor that applies. It never rises."""
    rules, factors = bank.policies["decay"], [memory.decay]
    is_tried = record.observations >= rules["low_success_min_uses"]
    for degree in ("mild", "moderate", "severe"):
        is_unused = bank.now - memory.used >= rules[f"unused_{degree}_days"] * DAY
        if is_unused or (is_tried and record.success_rate < rules[f"low_success_{degree}"]):
            factors.append(rules[f"factor_{degree}"])
    for degree in ("mild", "severe"):
        if record.observations and record.quality < usual_quality * rules[f"low_performance_{degree}_ratio"]:
            factors.append(rules[f"low_performance_{degree}_factor"])
    # The rest wait, or a lesson would lose for good before it has had a chance.
    if bank.now - memory.created > rules["hypothesis_max_days"] * DAY:
        if record.observations < 2:
            factors.append(
                rules["low_confidence_one_obs" if record.observations else "low_confidence_zero_obs"]
            )
        if is_hypothesis(bank, memory):
            factors.append(rules["hypothesis_factor"])
    return float(min(factors))


def difference(before: Memory, after: Memory) -> str:
    changes = [
        f"{name} {getattr(before, name)} → {getattr(after, name)}"
        for name in ("status", "evidence", "confidence", "decay")
        if getattr(before, name) != getattr(after, name)
    ]
    return ", ".join(changes) or "no change"
