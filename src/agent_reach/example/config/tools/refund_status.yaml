tool_id: refund_status
tool_type: sql
description: 查询订单的退款进度 / Check the progress of a refund
examples:
  - T10082的退款到账了吗
  - 退款处理得怎么样了
  - 查一下订单T10079的退款记录
  - Has the refund for T10082 gone through?
  - What is the status of my refund?
database: shop
sql: SELECT refund_id, amount, reason, status FROM refunds WHERE order_id = :order_id ORDER BY refund_id
input_schema:
  order_id: {type: string, pattern: '^T\d{5}$', description: 订单号 / order number}
output_schema:
  refund_id: {type: integer, description: 编号 / refund}
  amount: {type: number, description: 金额 / amount}
  reason: {type: string, description: 原因 / reason}
  status: {type: string, description: 进度 / status, labels: {requested: 处理中, refunded: 已退款}}
