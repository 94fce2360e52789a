tool_id: order_delay
tool_type: sql
description: 查询订单比承诺时间延误了几天 / Work out how many days late an order is
examples:
  - T10078延误了几天
  - 订单T10080比承诺的时间晚了多久
  - How many days late was T10078?
  - Was order T10080 delayed?
database: shop
sql: |
  SELECT order_id, customer_name, date(order_date, '+3 days') AS promised,
         max(0, CAST(julianday(CASE status WHEN 'delivered' THEN date(updated_at) ELSE date('now') END)
                     - julianday(order_date) - 3 AS INTEGER)) AS days_late
  FROM orders JOIN customer_information USING (customer_id) LEFT JOIN shipments USING (order_id)
  WHERE order_id = :order_id AND status IN ('paid', 'shipped', 'delivered')
returns: one
input_schema:
  order_id: {type: string, pattern: '^T\d{5}$', description: 订单号 / order number}
answer:
  zh: "订单 {{ order_id }} 承诺 {{ promised }} 送达，延误 {{ days_late }} 天。"
  en: "Order {{ order_id }} was promised for {{ promised }}, and is {{ days_late }} day(s) late."
