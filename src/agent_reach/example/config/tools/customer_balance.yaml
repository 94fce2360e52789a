tool_id: customer_balance
tool_type: api
description: 查询客户的账户余额和积分 / Look up a customer's account balance and points
examples:
  - 李四的账户余额是多少
  - 查询客户C005的余额
  - 赵敏卡里还剩多少钱
  - 孙悦有多少积分
  - What is the account balance of Alice Chen?
  - How many points does customer C002 have?
not_for: [给客户的账户充值, Top up a customer's balance]
endpoint: ${SHOP_CRM_URL}/customers/{customer_id}/balance
auth: {type: oauth2, credential: crm, scope: balance.read}
response:  # this CRM reports its errors inside a 200
  success: {code: 0}
  not_found: {code: 1404}
  message: msg
  data: data
input_schema:
  customer_id: {type: string, pattern: '^C\d{3}$', description: 客户姓名或编号 / customer name or ID}
output_schema:
  customer_id: {type: string, description: 客户编号 / customer ID}
  # The CRM sends "1280.50", or "" when there is nothing.
  balance: {type: number, description: 余额 / balance, normalizers: [empty_to_zero, string_to_number]}
  points: {type: integer, description: 积分 / points, normalizers: [empty_to_zero, string_to_number]}
answer:
  zh: "{{ customer_name | default(customer_id) }}的账户余额为 {{ balance | money }} 元，积分 {{ points }} 分。"
  en: "{{ customer_name | default(customer_id) }} has a balance of ¥{{ balance | money }} and {{ points }} point(s)."
