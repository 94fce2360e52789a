tool_id: update_sale
tool_type: sql
description: 修改一条销售记录的数量 / Change the quantity of a sales record
examples:
  - {text: 把销售记录15的数量改为3, args: {sales_id: 15, quantity: 3}}
  - {text: 更正销售记录102，数量应该是6, args: {sales_id: 102, quantity: 6}}
  - {text: Change the quantity to 3 on sales record 15, args: {sales_id: 15, quantity: 3}}
  - {text: "Update sale number 102, quantity 6", args: {sales_id: 102, quantity: 6}}
database: shop
# The amount keeps the price at which it was sold.
sql: |
  UPDATE sales_data SET amount = round(1.0 * amount / quantity * :quantity, 2), quantity = :quantity
  WHERE sales_id = :sales_id
  RETURNING amount
returns: one
input_schema:
  sales_id: {type: integer, description: 销售记录编号 / sales record number}
  quantity: {type: integer, minimum: 1, description: 数量 / quantity}
answer:
  zh: "销售记录 {{ sales_id }} 的数量已改为 {{ quantity }}，金额 {{ amount | money }} 元。"
  en: "Sale {{ sales_id }} now has a quantity of {{ quantity }}, worth ¥{{ amount | money }}."
