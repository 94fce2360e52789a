agent_id: customer_agent
name: 客户助手
domain: customer
description: 客户资料 / Customer records
tools: [customer_lookup]
