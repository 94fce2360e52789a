tool_id: delete_sale
tool_type: sql
description: 删除一条销售记录 / Delete a sales record
examples:
  - {text: 删除销售记录15, args: {sales_id: 15}}
  - {text: 把编号为102的销售记录删掉, args: {sales_id: 102}}
  - {text: Delete sales record 15, args: {sales_id: 15}}
  - {text: Remove sale number 102, args: {sales_id: 102}}
database: shop
sql: DELETE FROM sales_data WHERE sales_id = :sales_id RETURNING amount
returns: one
input_schema:
  sales_id: {type: integer, description: 销售记录编号 / sales record number}
answer:
  zh: "已删除销售记录 {{ sales_id }}（金额 {{ amount | money }} 元）。"
  en: "Sale {{ sales_id }} of ¥{{ amount | money }} has been deleted."
