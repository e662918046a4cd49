"""These modules run git, and read what it keeps about a checkout."""
