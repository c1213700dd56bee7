# One node, for this machine alone.
#   docker compose --file deploy/compose.yaml up --detach
#   docker compose --file deploy/compose.yaml exec ledger campaign-ledger console
name: campaign-ledger

services:
  ledger:
    build: { context: .., dockerfile: deploy/Dockerfile }
    environment:
      # The port is published on loopback only.
      CAMPAIGN_LEDGER_ALLOW_PLAINTEXT: "true"
      CAMPAIGN_LEDGER_PUBLIC_URL: http://127.0.0.1:7420
    ports: ["127.0.0.1:7420:7420"]
    volumes: ["data:/data", "backups:/backups"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 1m

volumes:
  data:
  backups:
