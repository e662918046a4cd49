name: create a file
suites: [replay, full]
task: Create docs/owner.txt with the text "platform team".
replay_turns:
  - tool_calls: [{name: write_file, arguments: {path: docs/owner.txt, content: "platform team\n"}}]
  - content: I created it.
expected:
  files:
    docs/owner.txt: platform team
