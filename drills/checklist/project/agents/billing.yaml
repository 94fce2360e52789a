agent_id: billing
handler: handlers:handle
skills:
  - name: account_balance
    description: Show the balance of an account
    effect: read
    examples: ["What is the balance of account A10001?", "What is the balance for parcel P10002?"]
    input_schema:
      type: object
      required: [account_id]
      properties:
        account_id: {type: string, pattern: '^A\d{5}$'}
    output_schema: {balance: number}
  - {name: relay_here, description: Pass a call on, effect: read, routed: false, input_schema: {path: string}}
  - {name: count_tasks, description: Count the tasks, effect: read, routed: false, cache_s: 0, input_schema: {}}
