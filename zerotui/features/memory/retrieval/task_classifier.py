"""This classifies a task by its words, and names a skill and a role for it."""

from dataclasses import dataclass
from functools import lru_cache

from zerotui.features.memory.policies import Policies
from zerotui.features.memory.schema import ContractSection
from zerotui.features.memory.storage.search_terms import terms_of
from zerotui.text.strings import abridge

_READ = 6000  # characters of a task
_KEYWORDS = 12
_EASY, _HARD = 6, 40  # terms


@dataclass(frozen=True)
class ClassifiedTask:
    """A classified task has a prompt's terms, and the categories and roles that they suggest."""

    terms: dict[str, str]
    categories: dict[str, int]  # with the number of their words that it has, the most first
    roles: dict[str, str]  # by domain, likewise

    @property
    def category(self) -> str:
        return next(iter(self.categories), "")

    def classification(self) -> ContractSection:
        is_hard = len(self.terms) > _HARD or len(self.roles) > 2
        is_easy = len(self.terms) <= _EASY and len(self.roles) < 2
        return {
            "category": self.category,
            "domains": list(self.roles),
            "roles": list(self.roles.values()),
            "keywords": list(self.terms.values())[:_KEYWORDS],
            "difficulty": _first_true(hard=is_hard, easy=is_easy) or "medium",
        }

    def router(self) -> ContractSection:
        best, second, *_ = *self.categories.values(), 0, 0
        certainty = best / (sum(self.categories.values()) + 1) if best else 0.0
        roles = list(self.roles.values())
        if best and roles:
            doubt = "ambiguous" if best == second else None
        else:
            doubt = "partial_known" if best or roles else "domain_unrecognized"
        return {
            "intent": self.category,
            "lead_skill": self.category,
            "lead_role": roles[0] if roles else None,
            "support_skills": list(self.categories)[1:],
            "support_roles": roles[1:],
            "confidence": _first_true(high=certainty > 0.6, medium=certainty > 0.4) or "low",
            "confidence_numeric": round(certainty, 2),
            "escalation_reason": doubt,
        }


def _first_true(**conditions: bool) -> str | None:
    return next((name for name, holds in conditions.items() if holds), None)


@lru_cache(maxsize=256)
def _terms(words: str) -> frozenset[str]:
    return frozenset(terms_of(words))


def classify(text: str, policies: Policies) -> ClassifiedTask:
    terms = terms_of(abridge(text, _READ))
    routing = policies["routing"]

    def ranked(table: dict[str, str]) -> dict[str, int]:
        hits = {name: len(_terms(words) & terms.keys()) for name, words in table.items()}
        return {name: hits[name] for name in sorted(hits, key=lambda name: -hits[name]) if hits[name]}

    entries = {name: entry.split() for name, entry in routing["domains"].items()}
    domains = ranked({name: " ".join([name, *words[1:]]) for name, words in entries.items()})
    return ClassifiedTask(terms, ranked(routing["categories"]), {name: entries[name][0] for name in domains})
