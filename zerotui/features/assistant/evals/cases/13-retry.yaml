name: try again when the endpoint says so, and correct a broken call
suites: [replay]
task: What is in this folder?
initial_files:
  a.txt: a
replay_turns:
  - retry_after_seconds: 0.05
  - tool_calls: [{name: list_directory}]
  - tool_calls: [{name: list_files}]
  - content: Only a.txt.
expected:
  model_call_count: 4
  tool_call_count: 1
  runtime_prompt_contains: ["There is no tool 'list_directory'", a.txt]
