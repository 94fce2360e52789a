tool_id: parcel_status
tool_type: api
description: Track a parcel
examples: ["Where is parcel P10001?", "Track parcel P10002"]
endpoint: ${DRILL_TOOL_URL}/status
input_schema:
  type: object
  required: [parcel_id]
  properties:
    parcel_id: {type: string, pattern: '^P\d{5}$'}
