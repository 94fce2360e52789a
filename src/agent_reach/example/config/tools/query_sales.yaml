tool_id: query_sales
tool_type: sql
description: 按编号查询一条销售记录 / Look up one sales record by its number
examples:
  - {text: 查询销售记录15, args: {sales_id: 15}}
  - {text: 看一下编号为102的销售记录的详情, args: {sales_id: 102}}
  - {text: Show sales record 15, args: {sales_id: 15}}
  - {text: What are the details of sale number 102?, args: {sales_id: 102}}
database: shop
sql: |
  SELECT sales_id, sale_date, product_name, employee_id, customer_name, quantity, amount
  FROM sales_data JOIN product_information USING (product_id) JOIN customer_information USING (customer_id)
  WHERE sales_id = :sales_id
returns: one
input_schema:
  sales_id: {type: integer, description: 销售记录编号 / sales record number}
answer:
  zh: "销售记录 {{ sales_id }}：{{ sale_date }}，员工 {{ employee_id }} 向{{ customer_name }}售出{{ product_name }} {{ quantity }} 件，金额 {{ amount | money }} 元。"
  en: "Sale {{ sales_id }}: on {{ sale_date }}, {{ employee_id }} sold {{ quantity }} × {{ product_name }} to {{ customer_name }} for ¥{{ amount | money }}."
