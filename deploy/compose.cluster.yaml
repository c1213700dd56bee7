# Two nodes and PostgreSQL behind nginx. Put cert.pem and key.pem in deploy/tls/, and these in deploy/.env:
#   PUBLIC_URL=https://ledger.example
#   ADMIN_TOKEN and DATABASE_PASSWORD, each from `openssl rand -hex 32`
# Then:
#   docker compose --file deploy/compose.cluster.yaml up --detach
#   docker compose --file deploy/compose.cluster.yaml exec ledger-a campaign-ledger console
name: campaign-ledger-cluster

x-node: &node
  build: { context: .., dockerfile: deploy/Dockerfile }
  environment:
    # Only the proxy and the database share the nodes' networks.
    CAMPAIGN_LEDGER_ALLOW_PLAINTEXT: "true"
    CAMPAIGN_LEDGER_STORE: postgres://ledger:${DATABASE_PASSWORD:?}@database/ledger?sslmode=disable
    CAMPAIGN_LEDGER_ADMIN_TOKEN: ${ADMIN_TOKEN:?}
    CAMPAIGN_LEDGER_PUBLIC_URL: ${PUBLIC_URL:?}
    CAMPAIGN_LEDGER_LOG_FORMAT: json
  networks: [nodes, database]
  depends_on:
    database: { condition: service_healthy }
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 1m

services:
  ledger-a:
    <<: *node
    volumes: ["data-a:/data", "backups-a:/backups"]

  ledger-b:
    <<: *node
    volumes: ["data-b:/data", "backups-b:/backups"]

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: ledger
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ledger]
      interval: 2s
      retries: 30
    networks: [database]
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped

  proxy:
    image: nginx:1.28
    ports: ["443:8443"]
    networks: [default, nodes]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro", "./tls:/etc/nginx/tls:ro"]
    # nginx looks the nodes up when it starts.
    depends_on:
      ledger-a: { condition: service_started, restart: true }
      ledger-b: { condition: service_started, restart: true }
    restart: unless-stopped

networks:
  nodes: { internal: true }
  database: { internal: true }

volumes:
  data-a:
  data-b:
  backups-a:
  backups-b:
  database:
