name: fix a failing check
suites: [replay, full]
task: "`sh check.sh` fails. Fix double.sh so that it passes."
initial_files:
  double.sh: |
    echo $(($1 + 2))
  check.sh: |
    [ "$(sh double.sh 5)" = 10 ] || { echo "double 5 should be 10"; exit 1; }
    echo passed > result.txt
replay_turns:
  - tool_calls: [{name: run_command, arguments: {command: sh check.sh}}]
  - tool_calls: [{name: read_file, arguments: {path: double.sh}}]
  - tool_calls: [{name: edit_file, arguments: {path: double.sh, old: + 2, new: "* 2"}}]
  - tool_calls: [{name: run_command, arguments: {command: sh check.sh}}]
  - content: It added 2 where it should multiply. The check passes now.
expected:
  files:
    result.txt: passed
  runtime_prompt_contains: [Exit status 1, double 5 should be 10, Exit status 0]
  tool_call_count: 4
