# A whole cluster on one host, at http://localhost:8080. It needs three secrets in a file .env beside this one:
#
#   for name in LINKMILL_SECRET LINKMILL_ADMIN_KEY RABBITMQ_PASSWORD; do
#     echo "$name=$(openssl rand -hex 32)"
#   done > .env
#   docker compose up --build
name: linkmill

x-linkmill: &linkmill
  build:
    context: ../..
    dockerfile: infra/deploy/Dockerfile
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  # The drain's delay and deadline, and a margin.
  stop_grace_period: 30s
  depends_on:
    rabbitmq: { condition: service_healthy }
    dynamodb: { condition: service_healthy }
    valkey: { condition: service_started }
  environment:
    LINKMILL_BASE_URL: ${LINKMILL_BASE_URL:-http://localhost:8080}
    LINKMILL_SECRET: ${LINKMILL_SECRET:?see the top of compose.yaml}
    LINKMILL_ADMIN_KEY: ${LINKMILL_ADMIN_KEY:?see the top of compose.yaml}
    LINKMILL_STORE: dynamodb
    LINKMILL_DYNAMODB_TABLE: linkmill
    LINKMILL_AMQP_URL: amqp://linkmill:${RABBITMQ_PASSWORD:?see the top of compose.yaml}@rabbitmq/%2f
    LINKMILL_REDIS_URL: redis://valkey
    LINKMILL_TRUSTED_PROXIES: 172.28.80.2/32
    LINKMILL_DRAIN_DELAY_SECONDS: "3"
    AWS_ENDPOINT_URL: http://dynamodb:8000
    AWS_REGION: us-east-1
    AWS_ACCESS_KEY_ID: local
    AWS_SECRET_ACCESS_KEY: local
    AWS_EC2_METADATA_DISABLED: "true"

services:
  haproxy:
    image: haproxy:3.0
    restart: unless-stopped
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    networks:
      default: { ipv4_address: 172.28.80.2 }

  gateway-1: &gateway
    <<: *linkmill
    command: [serve, --roles, gateway]
  gateway-2: *gateway
  gateway-3: *gateway

  worker:
    <<: *linkmill
    command: [serve, --roles, worker]
    deploy: { replicas: 2 }

  notifier:
    <<: *linkmill
    command: [serve, --roles, notifier]

  rabbitmq:
    image: rabbitmq:4.2
    # Its data is stored under the host's name.
    hostname: rabbitmq
    restart: unless-stopped
    environment:
      RABBITMQ_DEFAULT_USER: linkmill
      RABBITMQ_DEFAULT_PASS: ${RABBITMQ_PASSWORD:?see the top of compose.yaml}
    volumes: ["rabbitmq:/var/lib/rabbitmq"]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/5672"]
      interval: 5s
      retries: 30

  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru]

  dynamodb:
    image: amazon/dynamodb-local:3.0.0
    restart: unless-stopped
    # The image's own user cannot write to a new volume.
    user: root
    command: [-jar, DynamoDBLocal.jar, -sharedDb, -disableTelemetry, -dbPath, /data]
    volumes: ["dynamodb:/data"]
    healthcheck:
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/8000"]
      interval: 2s
      retries: 30

networks:
  default:
    ipam:
      config: [{ subnet: 172.28.80.0/24, ip_range: 172.28.80.128/25 }]

volumes:
  rabbitmq:
  dynamodb:
