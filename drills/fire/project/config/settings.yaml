store_url: ${REACH_STORE_URL}
context_store_url: ${REACH_REDIS_URL}
policy:
  probe_after_s: 2  # so that the drill need not wait half a minute after each fault
server:
  drain_s: 2
  nodes:
    heartbeat_s: 3
  broker:
    url: ${REACH_BROKER_URL}
  consul:
    url: ${REACH_CONSUL_URL}
    check_s: 2
