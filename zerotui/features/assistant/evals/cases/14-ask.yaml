name: ask for what is missing
suites: [replay]
task: Rename the function.
replay_turns:
  - tool_calls: [{name: ask_user, arguments: {question: "Which function, and to what?"}}]
expected:
  stop_reason: Question
  output_match: Which function
  tool_call_count: 0
