name: plan again after a stale view
suites: [replay]
task: Add plums to list.txt.
initial_files:
  list.txt: "apples\n"
replay_turns:
  - tool_calls: [{name: read_file, arguments: {path: list.txt}}]
  - meanwhile: {list.txt: "apples\npears\n"}
    tool_calls: [{name: write_file, arguments: {path: list.txt, content: "apples\nplums\n"}}]
  - tool_calls: [{name: read_file, arguments: {path: list.txt}}]
  - tool_calls: [{name: write_file, arguments: {path: list.txt, content: "apples\npears\nplums\n"}}]
  - content: I added plums.
expected:
  files:
    list.txt: "apples\npears\nplums\n"
  runtime_prompt_contains: [has changed since you saw it]
