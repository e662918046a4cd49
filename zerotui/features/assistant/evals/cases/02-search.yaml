name: find a definition
task: Which file defines shipping_cost?
initial_files:
  shop/cart.py: |
    def total(items):
        return sum(item.price for item in items)
  shop/freight.py: |
    def shipping_cost(weight):
        return 4 + weight / 2
  build/copy.py: |
    def shipping_cost(stale): ...
  .gitignore: |
    build/
replay_turns:
  - tool_calls: [{name: grep, arguments: {text: shipping_cost}}]
  - content: shop/freight.py defines it.
expected:
  output_match: freight.py
  runtime_prompt_contains: ["shop/freight.py:1: def shipping_cost"]
  runtime_prompt_lacks: [build/copy.py]
