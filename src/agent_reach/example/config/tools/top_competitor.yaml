tool_id: top_competitor
tool_type: sql
description: 查询市场份额最高的竞争对手 / Find the competitor with the largest market share
examples:
  - 哪家竞品的市占率第一
  - 我们最大的对手是哪家公司
  - Who is our biggest rival?
  - Which competitor leads the market?
database: shop
sql: SELECT competitor_name, region, market_share FROM competitor_analysis ORDER BY market_share DESC LIMIT 1
returns: one
answer:
  zh: "市场份额最高的竞争对手是{{ competitor_name }}（{{ region }}），份额为 {{ market_share }}%。"
  en: "The competitor with the largest market share is {{ competitor_name }} ({{ region }}), at {{ market_share }}%."
