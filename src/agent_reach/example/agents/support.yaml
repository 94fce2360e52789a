agent_id: support_agent
name: 售后助手
domain: support
description: 处理客户投诉：查明延误并回复补偿方案 / Handle a customer's complaint, from finding the delay to replying with compensation
tools: [order_delay, search_documents, send_reply]

# With a model, a ReAct loop over these tools takes the requests for this agent that are not certain.
prompt_template: support.md
optional: true  # search_documents needs the `knowledge` extra
