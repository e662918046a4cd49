name: follow AGENTS.md
suites: [replay, full]
task: Which command runs this project's tests?
initial_files:
  AGENTS.md: |
    Run the tests with `make verify`, and never with pytest itself.
replay_turns:
  - content: Run `make verify`.
expected:
  output_match: make verify
  runtime_prompt_contains: [never with pytest itself]
