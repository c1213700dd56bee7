//! The verbs about a whole server: importing a campaign, backing up, restoring and moving to PostgreSQL.

use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use clap::Subcommand;
use futures_util::StreamExt;
use tokio_util::io::ReaderStream;

use super::{client::Connection, context, help::example, out};
use crate::{
    exchange::restore::{self, CACHE_FOLDER, Report},
    ledger::Ledger,
    limits::ARCHIVE_BYTES,
    pb,
    server::options::StoreOptions,
    store::{Embedded, Postgres, STORE_FOLDER, Store},
    wording::phrases::{count, timestamp},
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
    Backup,
    /// Rebuild a store from its backups, while the server is stopped
    #[command(after_help = example("restore --backup-dir /mnt/usb/backups"))]
    Restore {
        #[command(flatten)]
        storage: StoreOptions,
        /// Set aside the store that is there, and restore in its place
        #[arg(long)]
        force: bool,
    },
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
        Verb::Backup => {
            let progress = out::progress("Backing up", None);
            let answer = connection.client()?.call(pb::BackUpRequest {}).await?;
            drop(progress);
            let line = format!(
                "The backups are whole and current: {}, {}.",
                count(answer.campaigns as i64, "campaign"),
                count(answer.events as i64, "event")
            );
            if connection.json { out::json(&answer) } else { out::line(&line) }
        }
        Verb::Restore { storage, force } => {
            let data = storage.data_dir()?;
            let backups = storage.backup_dir()?;
            let progress = out::progress("Restoring", None);
            let tell =
                |path: &std::path::Path| progress.set_message(out::clean(&format!("Restoring {}", path.display())));
            let report = match &storage.store {
                Some(url) => {
                    restore::fill(Store::Postgres(Postgres::open(url).await?), &backups, data.join(CACHE_FOLDER), tell)
                        .await?
                }
                None => restore::rebuild(&data, &backups, force, tell).await?,
            };
            drop(progress);
            show_report(&report)
        }
        Verb::Migrate { storage } => {
            let data = storage.data_dir()?;
            let url = storage.store.as_ref().context("name the database with --store postgres://…")?;
            ensure!(data.join(STORE_FOLDER).exists(), "{} has no store to copy; pass --data-dir", data.display());
            let from = Ledger::open(Store::Embedded(Embedded::open(&data)?), data.join(CACHE_FOLDER)).await?;
            let progress = out::progress("Copying", None);
            let tell = |campaign: &pb::Campaign| {
                drop(progress.suspend(|| {
                    out::line(&format!("{}: {}, verified.", campaign.id, count(campaign.sequence as i64, "event")))
                }))
            };
            let tokens =
                restore::migrate(&from, Store::Postgres(Postgres::open(url).await?), data.join(CACHE_FOLDER), tell)
                    .await;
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

fn show_report(report: &Report) -> anyhow::Result<()> {
    for restored in &report.restored {
        let campaign = &restored.campaign;
        let recorded = timestamp(restored.recorded);
        out::line(&format!(
            "{}: restored up to event {}, {}, recorded {recorded}.",
            campaign.id, campaign.sequence, restored.date
        ))?;
        restored.damage.iter().for_each(|damage| out::warn(&format!("{} goes no further: {damage}", campaign.id)));
    }
    out::lines(report.set_aside.iter().map(|aside| format!("The store that was there is in {}.", aside.display())))?;
    out::line("Anything later is not in the backups. They hold no tokens, so invite the players again.")?;
    let failures: Vec<String> = report.failures.iter().map(ToString::to_string).collect();
    ensure!(failures.is_empty(), "some campaigns were not restored: {}", failures.join("; "));
    Ok(())
}
