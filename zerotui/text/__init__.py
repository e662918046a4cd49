"""These modules work on plain text: wording it, matching it, editing it and redacting it."""
