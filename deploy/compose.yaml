# Two servers and a node, with PostgreSQL, Redis, RabbitMQ and Consul. See README.md.
name: agent-reach

x-ours: &ours
  image: agent-reach:local
  pull_policy: never
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s  # above server.drain_s

x-variables: &variables
  REACH_API_TOKEN: ${REACH_API_TOKEN:?set it as deploy/README.md says}
  REACH_STORE_URL: postgresql://reach:${POSTGRES_PASSWORD:?set it as deploy/README.md says}@postgres:5432/reach
  REACH_REDIS_URL: redis://:${REDIS_PASSWORD:?set it as deploy/README.md says}@redis:6379/0
  REACH_BROKER_URL: &broker amqp://reach:${RABBITMQ_PASSWORD:?set it as deploy/README.md says}@rabbitmq:5672/
  REACH_CONSUL_URL: http://consul:8500
  SHOP_DATABASE: /shop-data/shop.db

x-server: &server
  <<: *ours
  volumes: ["shop:/shop-data"]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
    rabbitmq: {condition: service_healthy}
    consul: {condition: service_healthy}

x-check: &check
  interval: 5s
  timeout: 10s
  retries: 24

services:
  server-a:
    <<: *server
    build: ..
    pull_policy: build
    ports: ["127.0.0.1:8001:8000"]
    environment:
      <<: *variables
      REACH_ADVERTISE_URL: http://server-a:8000

  server-b:
    <<: *server
    ports: ["127.0.0.1:8002:8000"]
    environment:
      <<: *variables
      REACH_ADVERTISE_URL: http://server-b:8000

  node:
    <<: *ours
    profiles: [node]  # its token is issued by a running server
    command: [node, "stores:agent"]
    environment:
      REACH_NODE_TOKEN: ${REACH_NODE_TOKEN:-}
      REACH_URL: *broker
    healthcheck: {disable: true}
    depends_on:
      server-a: {condition: service_healthy}

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: reach
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *check
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, reach]

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *check
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]

  rabbitmq:
    image: rabbitmq:3.13
    restart: unless-stopped
    hostname: rabbitmq  # its data is kept under this name
    environment:
      RABBITMQ_DEFAULT_USER: reach
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD}
    configs:
      - {source: rabbitmq-plugins, target: /etc/rabbitmq/enabled_plugins}
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      <<: *check
      test: [CMD, gosu, rabbitmq, rabbitmq-diagnostics, --quiet, check_port_connectivity]

  consul:
    image: hashicorp/consul:1.20
    restart: unless-stopped
    command: [agent, -server, -bootstrap-expect=1, -node=consul, -client=0.0.0.0, -hcl=disable_update_check=true]
    volumes: ["consul:/consul/data"]
    healthcheck:
      <<: *check
      test: [CMD, consul, operator, raft, list-peers]

configs:
  rabbitmq-plugins:
    content: "[rabbitmq_consistent_hash_exchange]."

volumes:
  postgres:
  redis:
  rabbitmq:
  consul:
  shop:
