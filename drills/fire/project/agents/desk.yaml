agent_id: desk
handler: callers:handle
timeout_ms: 60000  # longer than a pause, so that a server wakes to its late replies
skills:
  - name: card_account
    description: Find the account that a bank card belongs to
    effect: read
    examples: ["Which account does card K10001 belong to?", "Whose card is K10002?"]
    input_schema:
      type: object
      required: [card_id]
      properties:
        card_id: {type: string, pattern: '^K\d{5}$'}
    output_schema: {account_id: string}
  - name: account_balance
    description: Show the balance of an account
    effect: read
    examples: ["What is the balance of account A10001?", "What is the balance of card K10003?"]
    input_schema:
      type: object
      required: [account_id]
      properties:
        account_id: {type: string, pattern: '^A\d{5}$'}
    output_schema: {value: string}
  - {name: desk_note, description: Keep a note, effect: read, input_schema: {number: integer}}
  - {name: desk_put, description: Set a limit, effect: write, idempotent: true, input_schema: {number: integer}}
  - {name: desk_post, description: Send a payment, effect: write, input_schema: {number: integer}}
