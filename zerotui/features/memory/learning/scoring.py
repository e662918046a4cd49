"""These rules raise and lower a memory with the runs that credit it, and with time. None stores."""

from dataclasses import replace

from zerotui.features.memory.retrieval.recall import TrackRecord, records_of
from zerotui.features.memory.storage.rows import CONFIDENCES, Memory
from zerotui.features.memory.storage.transaction import DAY, Transaction


def rank(db: Transaction, evidence: str) -> int:
    return db.evidence_levels.index(evidence) if evidence in db.evidence_levels else 0


def reinforced(db: Transaction, memory: Memory) -> Memory:
    """Return the memory a step higher, or as it is if it has not had enough good runs."""
    rules = db.policies["promotion"]
    needed = rules["hypothesis_min_observations" if db.is_hypothesis(memory) else "min_observations"]
    successes = records_of(db, [memory.number])[memory.number].successes
    if successes < needed:
        return memory
    higher = (step for step in rules["steps"] if rank(db, step) > rank(db, memory.evidence))
    thresholds = rules["min_observations"], rules["high_confidence_observations"]
    earned = sum(successes >= each for each in thresholds)
    confidence = CONFIDENCES[max(earned, CONFIDENCES.index(memory.confidence))]
    return replace(memory, status="verified", evidence=next(higher, memory.evidence), confidence=confidence)


def weakened(db: Transaction, memory: Memory) -> Memory:
    rules = db.policies["rejection"]
    return replace(
        memory,
        status="deprecated" if db.is_hypothesis(memory) else "active",
        evidence=db.evidence_levels[max(rank(db, memory.evidence) - 1, 0)],
        confidence=CONFIDENCES[max(CONFIDENCES.index(memory.confidence) - 1, 0)],
        decay=round(min(memory.decay, max(memory.decay * rules["weaken_factor"], rules["weaken_floor"])), 4),
    )


def decay_of(db: Transaction, memory: Memory, record: TrackRecord, usual_quality: float) -> float:
    """Return the lowest factor that applies. It never rises."""
    rules = db.policies["decay"]
    factors = [memory.decay]
    is_tried = record.observations >= rules["low_success_min_uses"]
    for degree in ("mild", "moderate", "severe"):
        is_unused = db.now - memory.used >= rules[f"unused_{degree}_days"] * DAY
        if is_unused or (is_tried and record.success_rate < rules[f"low_success_{degree}"]):
            factors.append(rules[f"factor_{degree}"])
    for degree in ("mild", "severe"):
        if record.observations and record.quality < usual_quality * rules[f"low_performance_{degree}_ratio"]:
            factors.append(rules[f"low_performance_{degree}_factor"])
    # The rest wait, or a lesson would lose for good before it has had a chance.
    if db.now - memory.created > rules["hypothesis_max_days"] * DAY:
        if record.observations < 2:
            count = "one" if record.observations else "zero"
            factors.append(rules[f"low_confidence_{count}_obs"])
        if db.is_hypothesis(memory):
            factors.append(rules["hypothesis_factor"])
    return float(min(factors))


def difference(before: Memory, after: Memory) -> str:
    changes = [
        f"{name} {getattr(before, name)} → {getattr(after, name)}"
        for name in ("status", "evidence", "confidence", "decay")
        if getattr(before, name) != getattr(after, name)
    ]
    return ", ".join(changes) or "no change"
