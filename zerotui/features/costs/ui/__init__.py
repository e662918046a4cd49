"""These modules are the cost report and the budget sign."""
