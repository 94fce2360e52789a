tool_id: sales_total
tool_type: sql
description: 统计一段时间的销售额 / Report sales revenue for a period
examples:
  - 上个月的销售额是多少
  - 今年卖了多少
  - 统计3月1日到3月15日的营业额
  - What was our revenue last month?
  - Sales from March 1 to March 15
database: shop
sql: |
  SELECT count(*) AS sales, round(coalesce(sum(amount), 0), 2) AS revenue
  FROM sales_data WHERE sale_date BETWEEN :start_date AND :end_date
returns: one
input_schema:
  start_date: {type: string, format: date, description: 开始日期 / start date}
  end_date: {type: string, format: date, description: 结束日期 / end date}
answer:
  zh: "{{ start_date }} 至 {{ end_date }} 共 {{ sales }} 笔销售，销售额 {{ revenue | money }} 元。"
  en: "From {{ start_date }} to {{ end_date }} there were {{ sales }} sales, worth ¥{{ revenue | money }}."
