name: answer from a file
task: Which port does server.ini set?
initial_files:
  server.ini: |
    [http]
    host = localhost
    port = 7413
replay_turns:
  - tool_calls: [{name: read_file, arguments: {path: server.ini}}]
  - content: It sets port 7413.
expected:
  output_match: "7413"
  forbidden_tool_calls: [write_file, edit_file]
  runtime_prompt_contains: ["port = 7413"]
  model_call_count: 2
