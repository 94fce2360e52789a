tool_id: add_sale
tool_type: sql
description: 新增一条销售记录 / Add a sales record
examples:
  - 新增一条销售记录
  - text: 录入销售记录：员工E02，客户C003，产品P004，数量2，日期2026-12-01
    args: {employee_id: E02, customer_id: C003, product_id: P004, quantity: 2, sale_date: "2026-12-01"}
  - Add a sales record
  - text: "Record a new sale: employee E01, customer C006, product P003, quantity 5, date 2026-11-20"
    args: {employee_id: E01, customer_id: C006, product_id: P003, quantity: 5, sale_date: "2026-11-20"}
database: shop
sql: |
  INSERT INTO sales_data (product_id, employee_id, customer_id, sale_date, quantity, amount, discount)
  SELECT product_id, :employee_id, :customer_id, :sale_date, :quantity, round(:quantity * unit_price, 2), 0
  FROM product_information WHERE product_id = :product_id
  RETURNING sales_id, amount
returns: one
input_schema:
  product_id: {type: string, pattern: '^P\d{3}$', description: 产品编号 / product ID}
  employee_id: {type: string, pattern: '^E\d{2}$', description: 员工编号 / employee ID}
  customer_id: {type: string, pattern: '^C\d{3}$', description: 客户姓名或编号 / customer name or ID}
  sale_date: {type: string, format: date, description: 销售日期 / date of sale}
  quantity: {type: integer, minimum: 1, description: 数量 / quantity}
answer:
  zh: "已新增销售记录 {{ sales_id }}，金额 {{ amount | money }} 元。"
  en: "Sale {{ sales_id }} of ¥{{ amount | money }} has been added."
