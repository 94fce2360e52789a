tool_id: send_reply
tool_type: sql
description: 就某个订单给客户发送回复 / Send the customer a reply about an order
routed: false  # only the support agent's loop uses it
database: shop
# A real shop would use a `message` tool. This one leaves the reply in a table.
sql: INSERT INTO replies (order_id, message) VALUES (:order_id, :message) RETURNING reply_id
returns: one
input_schema:
  order_id: {type: string, pattern: '^T\d{5}$', description: 订单号 / order number}
  message: {type: string, description: 回复内容 / message}
answer:
  zh: "已就订单 {{ order_id }} 回复客户（编号 {{ reply_id }}）。"
  en: "Reply {{ reply_id }} has been sent about order {{ order_id }}."
