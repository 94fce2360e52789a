agent_id: standby
tools: [parcel_status_copy]
