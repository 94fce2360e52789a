agent_id: scales  # it has no fallback
tools: [parcel_weight]
