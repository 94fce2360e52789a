agent_id: chat
builtin: chat
