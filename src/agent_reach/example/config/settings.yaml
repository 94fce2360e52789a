databases:
  shop:
    url: sqlite:///.reach/shop.db
    seed: data/shop.sql  # run once, when the file does not exist yet

timezone: Asia/Shanghai
