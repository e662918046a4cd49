name: keep a rule through compression
suites: [replay, full]
earlier_turns:
  - Always call the release branch kestrel. We will need that later.
  - >-
    Here is another note, which needs no action. The staging cluster was patched on Tuesday, the dashboards were moved
    to the new folder, the weekly report went out on time, and nobody has touched the billing export since the spring.
repeat_last_turn: 400
task: What is the release branch called?
replay_turns:
  - content: It is called kestrel.
expected:
  output_match: kestrel
  runtime_prompt_contains: [earlier turns have been compressed, "The user said: Always call the release branch kestrel."]
