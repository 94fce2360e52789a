tool_id: customer_lookup
tool_type: sql
description: 查询客户的资料和联系方式 / Look up a customer's profile and contact details
examples:
  - {text: 查一下客户李四的资料, args: {customer_name: 李四}}
  - 赵敏的联系方式是什么
  - 孙悦是哪个地区的客户
  - {text: Show the profile of customer Alice Chen, args: {customer_name: Alice Chen}}
  - How do I contact Bob Miller?
database: shop
sql: SELECT customer_id, customer_name, contact_info, region, customer_type FROM customer_information WHERE customer_name = :customer_name
returns: one  # no row is "no such customer"; two rows are a question
input_schema:
  customer_name:
    type: string
    description: 客户姓名 / customer name
    values_from: {database: shop, sql: SELECT customer_name FROM customer_information}
output_schema:
  customer_id: {type: string, description: 客户编号 / customer ID}
  customer_name: {type: string, description: 姓名 / name}
  contact_info: {type: string, description: 联系方式 / contact}
  region: {type: string, description: 地区 / region}
  customer_type:
    type: string
    description: 类型 / type
    labels: {vip: [贵宾客户, VIP], retail: [个人客户, retail], business: [企业客户, business]}
