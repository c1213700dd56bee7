# The Discord bot, beside compose.yaml. It has a volume of its own, and so never sees the admin token.
#   BOT_TOKEN=… docker compose --file deploy/compose.yaml --file deploy/compose.discord.yaml up --detach
#   docker compose --file deploy/compose.yaml exec ledger campaign-ledger discord pair
services:
  discord:
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [discord]
    environment:
      CAMPAIGN_LEDGER_URL: http://ledger:7420
      CAMPAIGN_LEDGER_BOT_DIR: /data/discord
      CAMPAIGN_LEDGER_BOT_TOKEN: ${BOT_TOKEN:?the token from Discord's Developer Portal}
    volumes: ["discord:/data"]
    depends_on: [ledger]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  discord:
