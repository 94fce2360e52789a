agent_id: finance_agent
name: 财务助手
domain: finance
description: 金额、退款与市场数据 / Totals, refunds and market figures
tools: [refund_apply, refund_status, sales_total, top_competitor]

# A skill can be Python too: this one is `total` in finance.py.
handler: finance:total
skills:
  - name: sum_amounts
    description: 汇总订单金额 / Add up the amounts of orders
    effect: read
    examples:
      - 算一下总金额
      - 李四一共花了多少钱
      - 这些订单合计多少钱
      - 统计赵敏的消费总额
      - Total the amounts
      - How much has Alice Chen spent altogether?
      - Sum them up
    not_for: [客户的账户余额, A customer's account balance]
    input_schema:
      type: object
      required: [orders]
      properties:
        # Any list of records with these columns will do, so the planner feeds it the rows of recent_orders.
        orders:
          type: array
          items:
            type: object
            required: [order_id, amount]
            properties: {order_id: string, amount: number}
    output_schema: {total: number, count: integer}
    answer:
      zh: "{{ customer_name | default(customer_id) }}的 {{ count }} 笔订单合计 {{ total | money }} 元。"
      en: "{{ customer_name | default(customer_id) }} has spent ¥{{ total | money }} on {{ count }} recent order(s)."
