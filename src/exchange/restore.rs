//! Filling a store: from the backups, or from another store.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use super::{archive::Archive, backup};
use crate::{
    error::{Error, Result, blocking},
    files,
    ledger::{Ledger, Reader, SIGNING_KEYS},
    pb,
    proof::Notary,
    refusal, require,
    store::{Embedded, STORE_FOLDER, Store, WATERMARKS_FILE},
};

pub const CACHE_FOLDER: &str = "cache";

/// How far one campaign came back.
pub struct Restored {
    pub campaign: pb::Campaign,
    pub date: String,
    pub recorded: Option<pb::Timestamp>,
    /// Why it goes no further, if the file had more.
    pub damage: Option<Error>,
}

#[derive(Default)]
pub struct Report {
    pub restored: Vec<Restored>,
    /// Files that gave nothing.
    pub failures: Vec<Error>,
    /// Where the store that was there has gone.
    pub set_aside: Option<PathBuf>,
}

fn failed(error: std::io::Error) -> Error {
    refusal!(StoreUnavailable, "the restore failed: {error}")
}

/// Puts every campaign of the backups into a store that doesn't have them.
pub async fn fill(store: Store, backups: &Path, cache: PathBuf, mut progress: impl FnMut(&Path)) -> Result<Report> {
    let paths = backup::files_in(backups).unwrap_or_default();
    require!(
        !paths.is_empty(),
        InvalidFile,
        "there are no backups in {}; name their folder with --backup-dir",
        backups.display()
    );
    if let Some(keys) =
        fs::read_to_string(backups.join(SIGNING_KEYS)).ok().filter(|keys| Notary::from_keys(keys).is_ok())
    {
        store.setting(SIGNING_KEYS, keys).await?;
    }
    let ledger = Ledger::open(store, cache).await?;
    let mut report = Report::default();
    for path in paths {
        progress(&path);
        match restore_one(&ledger, path.clone()).await {
            Ok(restored) => report.restored.push(restored),
            Err(error) if error.refusal == crate::error::Refusal::StoreUnavailable => return Err(error),
            Err(error) => report.failures.push(error.at(path.display())),
        }
    }
    ledger.close().await;
    match report.failures.first() {
        Some(failure) if report.restored.is_empty() => Err(failure.clone().at("nothing could be restored")),
        _ => Ok(report),
    }
}

async fn restore_one(ledger: &Ledger, path: PathBuf) -> Result<Restored> {
    let archive = blocking(move || Archive::salvage(File::open(path).map_err(failed)?)).await?;
    let campaign = archive.import(ledger, "", false).await?;
    let table = archive.reader.projection.game.for_table();
    let last = archive.reader.history.entry_at(campaign.sequence)?;
    Ok(Restored {
        campaign,
        date: table.names().date(table.day()),
        recorded: last.header.record_time,
        damage: archive.survey.damage,
    })
}

/// Builds a new store beside the old one, and swaps it in only once it is whole. The old one is kept.
pub async fn rebuild(data: &Path, backups: &Path, replace: bool, progress: impl FnMut(&Path)) -> Result<Report> {
    let _lock = Embedded::lock(data)?;
    let has_store = data.join(STORE_FOLDER).join("db").exists();
    require!(
        replace || !has_store,
        IdTaken,
        "{} has a store; pass --force to set it aside and restore in its place",
        data.display()
    );
    let building = tempfile::Builder::new().prefix("restoring-").tempdir_in(data).map_err(failed)?;
    let store = Store::Embedded(Embedded::open(building.path())?);
    let mut report = fill(store, backups, building.path().join(CACHE_FOLDER), progress).await?;

    let aside = data.join(format!("replaced-{}-{:04x}", pb::now().seconds, rand::random::<u16>()));
    let swap = || {
        // The watermarks are the last to go and the first to come, so a swap that is cut short is never an empty store.
        if data.join(STORE_FOLDER).exists() {
            files::private_dir(&aside)?;
            fs::rename(data.join(STORE_FOLDER), aside.join(STORE_FOLDER))?;
            if data.join(WATERMARKS_FILE).exists() {
                fs::copy(data.join(WATERMARKS_FILE), aside.join(WATERMARKS_FILE))?;
            }
        }
        for name in [WATERMARKS_FILE, STORE_FOLDER] {
            fs::rename(building.path().join(name), data.join(name))?;
        }
        files::sync_dir(data)
    };
    swap().map_err(failed)?;
    report.set_aside = aside.exists().then_some(aside);
    Ok(report)
}

/// Copies every campaign and token to another store, and verifies each copy. It can be run again after a failure.
pub async fn migrate(
    from: &Ledger,
    to: Store,
    cache: PathBuf,
    mut progress: impl FnMut(&pb::Campaign),
) -> Result<usize> {
    to.setting(SIGNING_KEYS, from.signing_keys.clone()).await?;
    let to = Ledger::open(to, cache).await?;
    let mut tokens = 0;
    for campaign in from.list().await? {
        let id = campaign.id.clone();
        let source = from.history_of(&campaign.id).await?;
        if to.store.find(&id).await?.is_none() {
            to.adopt_history(campaign.clone(), &source).await?;
        }
        let copy = to.history_of(&id).await?;
        let head = to.campaign(&id).await?.stored_head().await?;
        let size = campaign.sequence;
        let is_same = blocking(move || {
            Ok(head == size && Reader::replay(&copy, head)?.projection == Reader::replay(&source, size)?.projection)
        })
        .await?;
        require!(
            is_same,
            IdTaken,
            "the database has another campaign with the id {id:?}, or a later state of it; nothing of it was changed"
        );
        for credential in from.store.credentials(&id).await? {
            to.store.add_credential(credential.clone()).await?;
            if credential.is_revoked() {
                to.store.revoke(credential.id()).await?;
            }
            let copied = to.store.credential(credential.id()).await?.is_some_and(|copy| copy.hash == credential.hash);
            require!(copied, StoreDamaged, "a token of {id:?} did not read back from the database");
            tokens += 1;
        }
        progress(&campaign);
    }
    to.close().await;
    Ok(tokens)
}
