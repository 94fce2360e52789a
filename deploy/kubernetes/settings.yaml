apiVersion: v1
kind: ConfigMap
metadata:
  name: agent-reach
data:
  # In place of the image's own. There is no Consul: the Service finds the servers.
  settings.yaml: |
    store_url: ${REACH_STORE_URL}
    context_store_url: ${REACH_REDIS_URL}
    server:
      advertise_url: http://${POD_IP}:8000
      drain_s: 25
      broker:
        url: ${REACH_BROKER_URL}
    databases:
      shop:  # each pod has its own copy of the example's data; name a database server for yours
        url: sqlite:///.reach/shop.db
        seed: data/shop.sql
    timezone: Asia/Shanghai
