tool_id: customer_coupons
tool_type: sql
description: 查询客户可用的优惠券 / List a customer's available coupons
examples:
  - 李四还有什么券可以用
  - 查询客户C005的优惠券
  - 赵敏名下有几张折扣券
  - Which coupons does Alice Chen have?
  - Any vouchers for customer C002?
not_for: [给客户发一张优惠券, Issue a new coupon]
database: shop
sql: SELECT coupon_id, title, amount, min_spend FROM coupons WHERE customer_id = :customer_id AND NOT used ORDER BY amount DESC
input_schema:
  customer_id: {type: string, pattern: '^C\d{3}$', description: 客户姓名或编号 / customer name or ID}
output_schema:
  coupon_id: {type: string, description: 券号 / coupon}
  title: {type: string, description: 名称 / title}
  amount: {type: number, description: 面额 / value}
  min_spend: {type: number, description: 使用门槛 / minimum spend}
