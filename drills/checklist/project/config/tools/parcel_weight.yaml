tool_id: parcel_weight
tool_type: api
description: Show the weight of a parcel
examples: ["How heavy is parcel P10001?", "What does parcel P10002 weigh?"]
endpoint: ${DRILL_TOOL_URL}/weight
input_schema:
  type: object
  required: [parcel_id]
  properties:
    parcel_id: {type: string, pattern: '^P\d{5}$'}
