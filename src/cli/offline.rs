//! The verbs about a whole server: importing a campaign, backing up, restoring and moving to PostgreSQL.

use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use clap::Subcommand;
use futures_util::StreamExt;
use tokio_util::io::ReaderStream;

use super::{connection::Connection, context, help::example, out, restore::Restore};
use crate::{
    exchange::{migrate::migrate, restore::CACHE_FOLDER},
    files::KeepOwner,
    ledger::Ledger,
    limits::ARCHIVE_BYTES,
    pb,
    server::options::StoreOptions,
    store::{Embedded, Postgres, Store},
    wording::phrases::count,
};

#[derive(Subcommand)]
pub enum Verb {
    /// Make a campaign from an archive, all or nothing
    #[command(after_help = example("import harbour.ledger --dry-run"))]
    Import {
        file: PathBuf,
        /// The id to give it [default: the one in the archive]
        #[arg(long, alias = "as")]
        id: Option<String>,
        /// Check the file, and keep nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Have the server bring its backups up to date, and read them through
    #[command(after_help = example("backup"))]
    Backup {
        /// Make the backups anew if their folder is gone, and its disk is not just unmounted
        #[arg(long)]
        start_afresh: bool,
    },
    /// Say whether the server can take commands; it needs no token
    #[command(after_help = example("health"))]
    Health,
    /// Recover all that the backups and a damaged store still have, or with --campaign one campaign
    #[command(after_help = example("restore --force --backup-dir /mnt/usb/backups"))]
    Restore(Restore),
    /// Copy all campaigns and tokens from sled to PostgreSQL, while the server is stopped, and verify them
    #[command(after_help = example("migrate --store postgres://ledger@localhost/ledger"))]
    Migrate {
        #[command(flatten)]
        storage: StoreOptions,
    },
}

pub async fn run(verb: Verb, connection: &Connection) -> anyhow::Result<()> {
    match verb {
        Verb::Import { file, id, dry_run } => {
            import(connection, file, id.or(connection.campaign.clone()).unwrap_or_default(), dry_run).await
        }
        Verb::Health => {
            ensure!(connection.is_healthy().await?, "the server is up, but can't take commands; its log says why");
            out::line("The server is ready.")
        }
        Verb::Backup { start_afresh } => {
            let progress = out::progress("Backing up", None);
            let answer = connection.client()?.call(pb::BackUpRequest { start_afresh }).await?;
            drop(progress);
            let line = format!(
                "The backups are whole and current: {}, {}.",
                count(answer.campaigns as i64, "campaign"),
                count(answer.events as i64, "event")
            );
            if connection.json { out::json(&answer) } else { out::line(&line) }
        }
        Verb::Restore(restore) => restore.run(connection.campaign.clone()).await,
        Verb::Migrate { storage } => {
            let data = storage.data_dir()?;
            let url = storage.store.as_ref().context("name the database with --store postgres://…")?;
            let _for_the_service = KeepOwner::of(&data);
            ensure!(Embedded::is_in(&data)?, "{} has no store to copy; pass --data-dir", data.display());
            let from = Ledger::open(Store::Embedded(Embedded::open(&data)?), data.join(CACHE_FOLDER)).await?;
            let progress = out::progress("Copying", None);
            let tell = |campaign: &pb::Campaign| {
                drop(progress.suspend(|| {
                    out::line(&format!("{}: {}, verified.", campaign.id, count(campaign.sequence as i64, "event")))
                }))
            };
            let tokens =
                migrate(&from, Store::Postgres(Postgres::open(url).await?), data.join(CACHE_FOLDER), tell).await;
            from.close().await;
            drop(progress);
            out::line(&format!(
                "{} copied. Start the server with the same --store; the sled store is as it was.",
                count(tokens? as i64, "token")
            ))
        }
    }
}

async fn import(connection: &Connection, path: PathBuf, campaign: String, dry_run: bool) -> anyhow::Result<()> {
    let client = connection.client()?;
    let unreadable = || format!("{} can't be read", path.display());
    let file = tokio::fs::File::open(&path).await.with_context(unreadable)?;
    let size = file.metadata().await.with_context(unreadable)?.len();
    ensure!(size <= ARCHIVE_BYTES, "{} is larger than the limit of {} GiB", path.display(), ARCHIVE_BYTES >> 30);
    let progress = out::progress("Importing", Some(size));
    let bar = progress.downgrade();
    // A read that fails ends the upload, and the server then finds the archive cut short.
    let pieces = ReaderStream::with_capacity(file, 256 << 10).filter_map(|data| std::future::ready(data.ok())).map(
        move |data| {
            bar.upgrade().inspect(|bar| bar.inc(data.len() as u64));
            pb::ImportArchiveRequest { campaign: campaign.clone(), dry_run, data }
        },
    );
    let answer = client.upload(pieces).await?;
    drop(progress);
    let campaign = answer.campaign.clone().unwrap_or_default();
    if !dry_run {
        context::remember(&campaign.id).unwrap_or_else(|error| out::warn(&format!("{error:#}")));
    }
    let outcome =
        if dry_run { "The file is sound. A dry run: nothing has changed." } else { "It is imported, and in use." };
    let line =
        format!("{} ({}) has {}. {outcome}", campaign.name, campaign.id, count(campaign.sequence as i64, "event"));
    if connection.json { out::json(&answer) } else { out::line(&line) }
}
