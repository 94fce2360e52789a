agent_id: sqler
builtin: sqler
name: 数据查询助手
database: shop
# Templates need no model, and are the only way to change data.
tools: [query_sales, add_sale, update_sale, delete_sale]

# With a model, it also writes a SELECT of its own for an open question.
execute_sql: true
access:
  "*":  # everyone
    "*": "*"
    customer_information: {except: [contact_info]}
  manager:
    "*": "*"
notes:
  sales_data: 销售记录 / sales; use it for revenue and rankings
  sales_data.amount: yuan, after the discount
  sales_data.sale_date: YYYY-MM-DD
  product_information.stock_level: 库存 / units in stock
queries:
  - question: 各地区的销售额
    sql: >
      SELECT c.region, round(sum(s.amount), 2) AS revenue FROM sales_data s
      JOIN customer_information c ON c.customer_id = s.customer_id GROUP BY c.region ORDER BY revenue DESC
