"""These modules are the cost report, the context screen and the budget sign."""
