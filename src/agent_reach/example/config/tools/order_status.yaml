tool_id: order_status
tool_type: sql
description: 查询订单的状态和物流位置 / Track an order's status and location
examples:
  - 订单T10075发货了吗
  - 我的包裹送到哪里了
  - 看下T10084的快递进度
  - 查一下订单T10080的配送情况
  - 这个订单现在是什么状态
  - Has order T10075 shipped yet?
  - Track my parcel
  - Where has my order got to?
  - What is the delivery status of T10084?
database: shop
sql: |
  SELECT order_id, customer_id, status, carrier, location, updated_at
  FROM orders LEFT JOIN shipments USING (order_id)
  WHERE order_id = :order_id
returns: one
input_schema:
  order_id: {type: string, pattern: '^T\d{5}$', description: 订单号 / order number}
output_schema:
  customer_id: string
  status:
    type: string
    labels: {unpaid: 待支付, paid: 已支付, shipped: 已发货, delivered: 已签收, cancelled: 已取消}
answer:
  zh: >-
    订单 {{ order_id }} {{ status }}{% if location %}，最新位置：{{ location }}（{{ carrier }}，{{ updated_at }}）{% else %}，暂无物流信息{% endif %}。
  en: >-
    Order {{ order_id }} is {{ status }}.
    {% if location %}It was last at {{ location }} ({{ carrier }}, {{ updated_at }}).{% else %}It has no tracking yet.{% endif %}
