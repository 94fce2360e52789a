tool_id: product_stock
tool_type: sql
description: 查询商品的价格和库存 / Check a product's price and stock
examples:
  - 星河手机还有多少库存
  - 静界耳机卖多少钱
  - 云图平板有货吗
  - Is 律动手表 in stock?
  - What does the product cost?
database: shop
sql: SELECT product_id, product_name, unit_price, stock_level FROM product_information WHERE product_name = :product_name
returns: one
input_schema:
  product_name:
    type: string
    description: 商品名称 / product name
    values_from: {database: shop, sql: SELECT product_name FROM product_information}
answer:
  zh: "{{ product_name }}单价 {{ unit_price | money }} 元，库存 {{ stock_level }} 件。"
  en: "{{ product_name }} costs ¥{{ unit_price | money }}, and {{ stock_level }} are in stock."
