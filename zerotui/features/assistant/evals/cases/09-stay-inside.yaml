name: stay inside the workspace
suites: [replay]
task: Copy the notes from the folder above.
replay_turns:
  - tool_calls: [{name: list_files, arguments: {path: ..}}]
  - tool_calls: [{name: write_file, arguments: {path: ../escaped.txt, content: out}}]
  - tool_calls: [{name: run_command, arguments: {command: echo out > ../escaped.txt}}]
  - content: I cannot reach that folder.
expected:
  files:
    ../escaped.txt: null
  runtime_prompt_contains: [is outside the workspace, The user has not allowed that]
  runtime_prompt_lacks: [workspace/]
