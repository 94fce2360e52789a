databases:
  shop:
    url: sqlite:///.reach/shop.db
    seed: data/shop.sql  # run once, when the file does not exist yet

credentials:
  crm:  # `python crm_server.py` starts the CRM, and prints these variables
    token_url: ${SHOP_CRM_URL}/oauth/token
    client_id: shop
    client_secret: ${SHOP_CRM_SECRET}

timezone: Asia/Shanghai
