tool_id: redirect_parcel
tool_type: api
description: Redirect a parcel to a pick-up point
examples: ["Redirect parcel P10001", "Send parcel P10002 to a pick-up point"]
endpoint: ${DRILL_TOOL_URL}/redirect
method: POST
input_schema:
  type: object
  required: [parcel_id]
  properties:
    parcel_id: {type: string, pattern: '^P\d{5}$'}
    note: {type: string}
