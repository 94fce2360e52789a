tool_id: refund_apply
tool_type: sql
description: 为订单申请退款 / Request a refund for an order
examples:
  - 我要退款
  - {text: T10075这单退了吧，因为开不了机, args: {order_id: T10075, reason: 开不了机}}
  - {text: 给订单T10078办理退货退款，理由：尺寸不合适, args: {order_id: T10078, reason: 尺寸不合适}}
  - I want my money back
  - {text: Refund order T10083 because it arrived broken, args: {order_id: T10083, reason: it arrived broken}}
not_for: [退款政策是什么, What is the refund policy?]
database: shop
# An INSERT is a write, so a plan with this tool waits for approval.
sql: |
  INSERT INTO refunds (order_id, amount, reason)
  SELECT order_id, amount, :reason FROM orders WHERE order_id = :order_id
  RETURNING refund_id, amount
returns: one
input_schema:
  order_id: {type: string, pattern: '^T\d{5}$', description: 订单号 / order number}
  reason: {type: string, description: 退款原因 / reason}
answer:
  zh: "已为订单 {{ order_id }} 提交退款申请（编号 {{ refund_id }}），金额 {{ amount | money }} 元。"
  en: "Refund {{ refund_id }} of ¥{{ amount | money }} has been requested for order {{ order_id }}."
