agent_id: parcels
description: Explain where a parcel is, and why it is late
tools: [parcel_status, parcel_recipient, redirect_parcel]
prompt_template: You help with parcels.
fallback_agent_id: standby
