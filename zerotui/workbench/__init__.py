"""What a person needs around several agents at once. Each package has its own verbs."""
