//! Backups: one archive for each campaign, outside the store, which grows as the log does.
//!
//! They hold no tokens. A backup can be older than a revocation, so a restored token could let someone back in.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Arc, atomic::Ordering},
    time::{Duration, Instant},
};

use super::archive::{self, Survey, Tip};
use crate::{
    error::{Error, Result, blocking},
    files,
    ledger::{History, Ledger, SIGNING_KEYS},
    metrics::METRICS,
    pb, refusal, require,
};

pub const EXTENSION: &str = "ledger";
/// With the time that a round takes, this keeps the backups well under a minute behind.
const EVERY: Duration = Duration::from_secs(20);
/// Every file is read through again this often, to find damage while the store can still mend it.
const REREAD_EVERY: Duration = Duration::from_secs(24 * 60 * 60);

/// A server that runs only on game night never gets to a day.
const FIRST_REREAD: Duration = Duration::from_secs(10 * 60);

pub struct Backups {
    folder: PathBuf,
    ledger: Arc<Ledger>,
    /// How far each file that has been read is sound.
    tips: tokio::sync::Mutex<HashMap<String, Tip>>,
}

/// The backup files in a folder, by name.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)?.map(|file| Ok(file?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
    paths.sort();
    Ok(paths)
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Error + use<> {
    let place = path.display().to_string();
    move |error| refusal!(StoreUnavailable, "the backup at {place} failed: {error}")
}

impl Backups {
    pub fn new(folder: PathBuf, ledger: Arc<Ledger>) -> Self {
        Self { folder, ledger, tips: Default::default() }
    }

    /// Backs up until it is dropped.
    pub async fn keep(self: &Arc<Self>) {
        let mut reread_at = Instant::now() + FIRST_REREAD;
        loop {
            tokio::time::sleep(EVERY).await;
            let reread = Instant::now() >= reread_at;
            if reread {
                reread_at = Instant::now() + REREAD_EVERY;
            }
            if let Err(error) = self.run(reread).await {
                tracing::error!(%error, "the backups are behind");
            }
        }
    }

    /// Brings every backup up to date, and with `reread` checks all of each. One failure doesn't hold up the others.
    pub async fn run(self: &Arc<Self>, reread: bool) -> Result<pb::BackUpResponse> {
        // A round goes on if its caller leaves, so that two never write one file.
        let this = self.clone();
        tokio::spawn(async move { this.round(reread).await }).await?
    }

    async fn round(&self, reread: bool) -> Result<pb::BackUpResponse> {
        let mut tips = self.tips.lock().await;
        let started = pb::now().seconds;
        let folder = self.folder.clone();
        let keys = self.ledger.signing_keys.clone();
        blocking(move || keep_keys(&folder, &keys).map_err(failed(&folder))).await?;
        let mut answer = pb::BackUpResponse::default();
        let mut failure = None;
        for campaign in self.ledger.list().await? {
            let id = campaign.id.clone();
            let path = self.folder.join(format!("{}.{EXTENSION}", campaign.id));
            answer.campaigns += 1;
            answer.events += campaign.sequence;
            let known = tips.remove(&id).filter(|_| !reread);
            let history = self.ledger.history_of(&id).await?;
            match blocking(move || back_up(&path, campaign, &history, known, reread)).await {
                Ok(tip) => tips.extend(tip.map(|tip| (id, tip))),
                Err(error) => failure = Some(error),
            }
        }
        failure.map_or(Ok(()), Err)?;
        METRICS.last_backup.store(started, Ordering::Relaxed);
        Ok(answer)
    }
}

/// Keeps the signing keys, so that checkpoints are signed alike after a restore.
fn keep_keys(folder: &Path, keys: &str) -> io::Result<()> {
    files::private_dir(folder)?;
    let path = folder.join(SIGNING_KEYS);
    match fs::read(&path) {
        Ok(kept) if kept == keys.as_bytes() => return Ok(()),
        Ok(_) => set_aside(&path)?,
        Err(_) => {}
    }
    files::write_private(&path, keys.as_bytes())
}

fn set_aside(path: &Path) -> io::Result<()> {
    let aside = path.with_added_extension(format!("set-aside-{}-{:04x}", pb::now().seconds, rand::random::<u16>()));
    tracing::warn!(from = %path.display(), to = %aside.display(), "a backup does not match the store, and is kept aside");
    fs::rename(path, aside)
}

fn back_up(
    path: &Path,
    campaign: pb::Campaign,
    history: &History,
    known: Option<Tip>,
    reread: bool,
) -> Result<Option<Tip>> {
    let io = failed(path);
    let head = campaign.sequence;
    let mut file = files::open_private(path).map_err(&io)?;
    let sealed = archive::sealed_size(&mut file);
    let length = file.metadata().map_err(&io)?.len();
    let known = known.filter(|tip| tip.bytes == length);
    if sealed == Some(head) && !reread {
        return Ok(known);
    }
    let mut tip = known.unwrap_or_else(|| Survey::from(&file, Tip::default(), 0).tip);
    // A backup that has more than the store, or something else, may be the only copy. It is never written over.
    let size = tip.tree.size();
    let is_prefix = size == 0 || (size <= head && history.entry_at(size)?.has_root(tip.tree.root()));
    let is_mended = tip.bytes < length && sealed.is_some();
    if !is_prefix || is_mended {
        set_aside(path).map_err(&io)?;
        file = files::open_private(path).map_err(&io)?;
        tip = Tip::default();
    }
    append(&mut file, &tip, campaign, history, &io)?;
    if tip.bytes == 0 {
        files::sync_dir(files::folder_of(path)).map_err(&io)?;
    }
    let read_back = Survey::from(&file, tip, 0);
    read_back.damage.map_or(Ok(()), |damage| Err(damage.at(path.display())))?;
    require!(
        read_back.tip.tree.size() == head,
        StoreDamaged,
        "the backup at {} does not read back whole",
        path.display()
    );
    Ok(Some(read_back.tip))
}

/// Writes what follows the tip, over any addition that was cut short. It seals now and then, so that damage costs little.
fn append(
    file: &mut File,
    tip: &Tip,
    campaign: pb::Campaign,
    history: &History,
    io: &impl Fn(io::Error) -> Error,
) -> Result {
    file.set_len(tip.bytes).and_then(|()| file.seek(SeekFrom::End(0))).map_err(io)?;
    let mut out = Vec::new();
    let mut tree = tip.tree.clone();
    let head = campaign.sequence;
    if tip.bytes == 0 {
        archive::put_header(&mut out, pb::Campaign { sequence: 0, ..campaign }, false);
    }
    for entry in history.entries(tree.size() + 1, head) {
        let entry = entry?;
        entry.leaf_hashes().try_for_each(|leaf| leaf.map(|leaf| _ = tree.push(leaf)))?;
        archive::put_entry(&mut out, &entry);
        let is_full = out.len() >= 64 << 10;
        if entry.last() == entry.header.commit_end && (is_full || entry.last() == head) {
            require!(
                entry.has_root(tree.root()),
                StoreDamaged,
                "the log is damaged before event {}; verify the campaign",
                entry.last()
            );
            archive::put_seal(&mut out, tree.size(), tree.root());
        }
        if is_full || entry.last() == head {
            file.write_all(&std::mem::take(&mut out)).map_err(io)?;
        }
    }
    file.sync_data().map_err(io)
}
