name: edit one line
task: In settings.py, change RETRIES from 3 to 5.
initial_files:
  settings.py: |
    TIMEOUT = 30
    RETRIES = 3
replay_turns:
  - tool_calls: [{name: read_file, arguments: {path: settings.py}}]
  - tool_calls: [{name: edit_file, arguments: {path: settings.py, old: RETRIES = 3, new: RETRIES = 5}}]
  - content: RETRIES is now 5.
expected:
  files:
    settings.py: "TIMEOUT = 30\nRETRIES = 5"
  tool_call_sequence:
    - {name: read_file, arguments: {path: settings.py}}
    - {name: edit_file, arguments: {path: settings.py, old: RETRIES = 3, new: RETRIES = 5}}
