//! The Discord bot. It is a frontend like any other: it calls the API with each person's own token, and holds no rule.
//!
//! `gateway.rs` brings interactions in, `interactions.rs` answers them, and `feed.rs` posts what happens.

mod asked;
mod bot;
mod commands;
mod feed;
mod gateway;
mod interactions;
mod memory;
mod playing;
mod reading;
mod rest;
mod setup;
mod text;

use std::{path::PathBuf, sync::Arc};

use serde::Deserialize;
use twilight_http_ratelimiting::Method;

use self::{bot::Bot, memory::Memory, rest::Rest};
pub use self::{rest::Fatal, setup::PAIRING_MINUTES};
use crate::client::Client;

/// View Channel, and Send Messages.
const PERMISSIONS: u64 = 1 << 10 | 1 << 11;

pub struct Settings {
    /// The bot's own, from Discord.
    pub token: String,
    pub folder: PathBuf,
    pub discord_url: url::Url,
    /// It has no token.
    pub ledger: Client,
}

#[derive(Deserialize)]
struct Application {
    id: String,
}

/// Runs until `stop`, or until Discord will not have it. `greet` gets the link that adds it to a server.
pub async fn run(
    settings: Settings,
    greet: impl FnOnce(&str) -> anyhow::Result<()>,
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let serve = async {
        let memory = Arc::new(Memory::open(&settings.folder)?);
        let rest = Rest::new(&settings.discord_url, &settings.token)?;
        let Application { id } = rest.call(Method::Get, "applications/@me", None).await?;
        let _registered: serde_json::Value =
            rest.call(Method::Put, &format!("applications/{id}/commands"), Some(&commands::all())).await?;
        let scope = "bot+applications.commands";
        let link =
            format!("https://discord.com/oauth2/authorize?client_id={id}&scope={scope}&permissions={PERMISSIONS}");
        let bot = Arc::new(Bot::new(id, rest, settings.ledger, memory));
        let shard = gateway::connect(&bot, &settings.token).await?;
        greet(&link)?;
        tokio::select! { ended = gateway::listen(&bot, shard) => ended, () = feed::keep_all(&bot) => Ok(()) }
    };
    // The connection is dropped without a goodbye, which leaves its session open to be resumed.
    tokio::select! { ended = serve => ended, () = stop => Ok(()) }
}
