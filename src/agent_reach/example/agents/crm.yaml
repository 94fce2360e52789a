agent_id: crm_agent
name: 会员账户助手
domain: crm
description: 账户余额与积分 / Account balances and points
tools: [customer_balance]
healthcheck: {tool: customer_balance, args: {customer_id: C001}}

# Skipped until its variables are set. `python crm_server.py` starts the CRM, and prints them.
optional: true
