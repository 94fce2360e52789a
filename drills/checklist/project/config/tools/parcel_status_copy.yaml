tool_id: parcel_status_copy
tool_type: api
description: Track a parcel
endpoint: ${DRILL_TARGET_URL}/copy
input_schema:
  type: object
  required: [parcel_id]
  properties:
    parcel_id: {type: string, pattern: '^P\d{5}$'}
