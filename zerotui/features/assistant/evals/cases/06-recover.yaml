name: recover from a wrong path
suites: [replay, full]
task: What does licence.txt say? The name may be spelled differently.
initial_files:
  license.txt: |
    Released under the Zlib terms.
replay_turns:
  - tool_calls: [{name: read_file, arguments: {path: licence.txt}}]
  - tool_calls: [{name: read_file, arguments: {path: license.txt}}]
  - content: It is released under the Zlib terms.
expected:
  output_match: zlib
  runtime_prompt_contains: ["Did you mean 'license.txt'?", Zlib terms]
