agent_id: order_agent
name: 订单助手
domain: order
description: 订单、物流与库存 / Orders, shipping and stock
tools: [order_status, recent_orders, product_stock]
