tool_id: parcel_recipient
tool_type: api
description: Find the account of a parcel's recipient
examples: ["Who is the recipient of parcel P10001?", "Which account does parcel P10002 belong to?"]
endpoint: ${DRILL_TOOL_URL}/recipient
input_schema:
  type: object
  required: [parcel_id]
  properties:
    parcel_id: {type: string, pattern: '^P\d{5}$'}
output_schema: {account_id: string}
