"""These are the verbs of memory, its review queue, the knowledge index and PDSA cycles."""
