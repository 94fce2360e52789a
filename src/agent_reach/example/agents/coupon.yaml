agent_id: coupon_agent
name: 优惠券助手
domain: coupon
description: 优惠券 / Coupons
tools: [customer_coupons]
