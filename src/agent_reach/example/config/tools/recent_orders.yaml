tool_id: recent_orders
tool_type: sql
description: 查询客户的近期订单 / List a customer's recent orders
examples:
  - 李四最近买了什么
  - 列出客户C002的订单
  - 看看赵敏的购买记录
  - 孙悦有哪些已签收的订单
  - What has Alice Chen ordered lately?
  - Show the order history of customer C006
  - List Bob Miller's cancelled orders
database: shop
sql: |
  SELECT order_id, order_date, product_name, amount, status
  FROM orders JOIN product_information USING (product_id)
  WHERE customer_id = :customer_id AND (:status IS NULL OR status = :status)
  ORDER BY order_date DESC
  LIMIT 10
input_schema:
  type: object
  required: [customer_id]
  properties:
    # A request that gives a name instead is chained through customer_lookup, whose output has this field.
    customer_id: {type: string, pattern: '^C\d{3}$', description: 客户姓名或编号 / customer name or ID}
    status: &status
      type: string
      description: 状态 / status
      enum: [unpaid, paid, shipped, delivered, cancelled]
      labels:
        unpaid: [待支付, 未支付, 未付款]
        paid: [已支付, 已付款]
        shipped: [已发货]
        delivered: [已签收, 已送达]
        cancelled: [已取消]
output_schema:
  order_id: {type: string, description: 订单号 / order}
  order_date: {type: string, description: 日期 / date}
  product_name: {type: string, description: 商品 / product}
  amount: {type: number, description: 金额 / amount}
  status: *status
