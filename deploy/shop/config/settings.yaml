# The example shop's settings for several servers. Compose and `make cluster` both use them.
store_url: ${REACH_STORE_URL}
context_store_url: ${REACH_REDIS_URL}

server:
  advertise_url: ${REACH_ADVERTISE_URL}
  broker:
    url: ${REACH_BROKER_URL}
  consul:
    url: ${REACH_CONSUL_URL}

databases:
  shop:  # the shop's own data: one file, which servers on one machine can share
    url: sqlite:///${SHOP_DATABASE:-.reach/shop.db}
    seed: data/shop.sql

timezone: Asia/Shanghai
