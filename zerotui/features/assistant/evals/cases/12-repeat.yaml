name: stop a model that repeats itself
suites: [replay]
task: Count the visitors.
replay_turns:
  - &again {tool_calls: [{name: run_command, arguments: {command: echo visit >> log.txt}}]}
  - *again
  - *again
  - *again
expected:
  stop_reason: Repeat
  tool_call_count: 1
  files:
    log.txt: visit
