//! `discord`: starting the bot, and making the code with which a GM binds a channel.

use std::path::PathBuf;

use anyhow::Context as _;
use clap::{Args, Subcommand};

use super::{connection::Connection, context::current_campaign, help::example, input, out};
use crate::{
    discord::{self, Fatal, PAIRING_MINUTES, Settings},
    pb,
    server::{options::default_data_dir, stop_signal},
};

#[derive(Args)]
pub struct Discord {
    /// A file with the bot's token, in place of the variable CAMPAIGN_LEDGER_BOT_TOKEN
    #[arg(long, env = "CAMPAIGN_LEDGER_BOT_TOKEN_FILE", value_name = "FILE")]
    bot_token_file: Option<PathBuf>,
    /// Where it keeps its channels, people's tokens and its place [default: discord, in the usual data folder]
    #[arg(long, env = "CAMPAIGN_LEDGER_BOT_DIR", value_name = "FOLDER")]
    bot_dir: Option<PathBuf>,
    /// Discord's address, for a proxy or a stand-in
    #[arg(long, env = "CAMPAIGN_LEDGER_DISCORD_URL", default_value = "https://discord.com", value_name = "URL")]
    discord_url: url::Url,
    #[command(subcommand)]
    pair: Option<Pair>,
}

#[derive(Subcommand)]
enum Pair {
    /// Print a code that binds one channel to the campaign, and makes whoever types it the GM there
    #[command(after_help = example("discord pair --campaign harbour-lights"))]
    Pair,
}

impl Discord {
    pub async fn run(self, connection: &Connection) -> anyhow::Result<()> {
        if self.pair.is_some() {
            return pair(connection).await;
        }
        let token = match &self.bot_token_file {
            Some(path) => encoding_rs::UTF_8.decode(&input::read(path)?).0.into_owned(),
            None => std::env::var("CAMPAIGN_LEDGER_BOT_TOKEN").unwrap_or_default(),
        };
        let token = token.trim().trim_start_matches("Bot ").to_owned();
        if token.is_empty() {
            let advice = "give the bot's token with --bot-token-file, or in CAMPAIGN_LEDGER_BOT_TOKEN";
            return Err(Fatal(advice.into()).into());
        }
        let folder = self.bot_dir.or_else(|| Some(default_data_dir()?.join("discord")));
        let folder = folder.context("this account has no home folder; pass --bot-dir")?;
        let settings = Settings { token, folder, discord_url: self.discord_url, ledger: connection.unsigned()? };
        tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).with_ansi(false).init();
        let greet = |link: &str| {
            let next = "Then run `campaign-ledger discord pair`, to bind a channel.";
            out::lines([&format!("Add the bot to your server: {link}"), next, ""])
        };
        discord::run(settings, greet, stop_signal()?).await
    }
}

/// The code is a GM's token that lasts a few minutes. The bot trades it for tokens of its own, and ends it.
async fn pair(connection: &Connection) -> anyhow::Result<()> {
    let client = connection.client()?;
    let request = pb::CreateTokenRequest {
        campaign: current_campaign(&client, connection).await?,
        name: "Discord pairing".into(),
        role: pb::Role::Gm.into(),
        characters: Vec::new(),
        expire_time: Some(pb::Timestamp { seconds: pb::now().seconds + PAIRING_MINUTES * 60, nanos: 0 }),
    };
    let campaign = request.campaign.clone();
    let made = client.call(request).await?;
    if connection.json {
        return out::json(&made);
    }
    out::note(&format!(
        "In the channel for {campaign}, pick /bind and paste this code. It works once, for {PAIRING_MINUTES} minutes, \
         and makes its user the GM, so don't send it as a message."
    ));
    out::line(&made.token)
}
