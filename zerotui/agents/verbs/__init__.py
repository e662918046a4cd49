"""These verbs are about agents, or treat agents differently from other programs."""
