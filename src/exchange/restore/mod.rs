//! Bringing campaigns back from all that is left of them: the backups, the old store and its journal.

mod campaign;
mod sources;

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

pub use self::campaign::{Loss, Restored};
use self::{
    campaign::Leave,
    sources::{BackupFiles, Held},
};
use crate::{
    error::{Error, Refusal, Result, blocking},
    exchange::backup,
    files,
    ledger::{Ledger, SIGNING_KEYS, Stretch},
    pb,
    proof::Notary,
    refusal, require,
    store::{Deleted, Embedded, STORE_FOLDER, STORE_WITNESSES, Salvage, Store},
};

pub const CACHE_FOLDER: &str = "cache";
/// What the folders of a restore that is under way start with.
const READING: &str = "reading-";
const RESTORING: &str = "restoring-";

pub struct Plan {
    pub data: PathBuf,
    pub backups: PathBuf,
    /// The one campaign to take from the backups. The store's others stay as they are.
    pub only: Option<String>,
    /// It may replace what the store has.
    pub force: bool,
    /// The backups count, even where the store has more or other events that are sound.
    pub drops_later_events: bool,
}

#[derive(Default)]
pub struct Report {
    pub restored: Vec<Restored>,
    /// Files and campaigns that gave nothing.
    pub failures: Vec<Error>,
    pub warnings: Vec<String>,
    /// Where the store that was there has gone.
    pub set_aside: Option<PathBuf>,
    pub has_tokens: bool,
}

fn failed(error: std::io::Error) -> Error {
    refusal!(StoreUnavailable, "the restore failed: {error}")
}

impl Plan {
    fn covers(&self, id: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only == id)
    }

    fn backed_up_keys(&self) -> Option<String> {
        fs::read_to_string(self.backups.join(SIGNING_KEYS)).ok().filter(|keys| Notary::from_keys(keys).is_ok())
    }

    async fn backup_files(&self, report: &mut Report) -> Result<BackupFiles> {
        let folder = self.backups.clone();
        let mut files = blocking(move || BackupFiles::read(&folder)).await?;
        report.failures.append(&mut files.failures);
        report.warnings.append(&mut files.warnings);
        Ok(files)
    }

    /// The deletions that the store or the backups know of, which the store then remembers. A campaign that it has in
    /// play was not deleted after all.
    async fn deleted(&self, ledger: &Ledger, held: &[Held]) -> Result<BTreeSet<Deleted>> {
        let stored = ledger.store.deleted().await?.into_iter().map(|(_, deleted)| deleted);
        let mut deleted: BTreeSet<Deleted> = stored.chain(backup::deletions_in(&self.backups)).collect();
        let listed = ledger.list().await?.into_iter().map(|campaign| campaign.identity);
        let in_play: BTreeSet<String> = listed.chain(held.iter().filter_map(|held| held.identity.clone())).collect();
        deleted.retain(|deleted| !in_play.contains(&deleted.identity));
        ledger.store.remember_deleted(deleted.clone()).await.map(|()| deleted)
    }

    /// Restores each campaign that the store had, and each that the plan takes from the backups.
    async fn run(
        &self,
        ledger: &Ledger,
        mut held: Vec<Held>,
        mut files: BackupFiles,
        report: &mut Report,
        mut progress: impl FnMut(&str),
    ) -> Result {
        let deleted = self.deleted(ledger, &held).await?;
        let passed_over = files.pass_over(&deleted, |id| self.covers(id));
        report.warnings.extend_from_slice(&passed_over);
        let why_not = passed_over.first().map(|warning| format!(" ({warning})")).unwrap_or_default();
        let unheld = files.ids().filter(|id| self.covers(id) && held.iter().all(|held| held.id != *id));
        held.extend(unheld.map(Held::nothing).collect::<Vec<_>>());
        held.sort_by(|a, b| a.id.cmp(&b.id));
        let place = self.backups.display();
        require!(
            !held.is_empty() || !report.failures.is_empty(),
            InvalidFile,
            "there are no backups in {place}{why_not}; name their folder with --backup-dir"
        );
        if let Some(only) = &self.only {
            require!(
                files.ids().any(|id| id == only),
                UnknownCampaign,
                "{place} has no backup of the campaign {only:?}{why_not}"
            );
        }
        let all = held.len();
        let mut given_up = 0;
        for mut held in held {
            let id = held.id.clone();
            progress(&id);
            held.identity = held.identity.or_else(|| files.latest_identity(&id));
            let (backups, of_others) = files.of(&held);
            report.warnings.extend(of_others);
            let leave = Leave { replaces: self.force, drops_later_events: self.drops_later_events && self.covers(&id) };
            match campaign::restore(ledger, &self.data, leave, held, backups).await {
                // A rebuilt store takes the other campaigns along, which is no news.
                Ok(restored) if !self.covers(&id) && restored.is_as_held && restored.loss == Loss::Exactly(0) => {}
                Ok(restored) => report.restored.push(restored),
                Err(error) if matches!(error.refusal, Refusal::StoreUnavailable | Refusal::NewerFormat) => {
                    return Err(error);
                }
                Err(error) => {
                    given_up += 1;
                    report.failures.push(error.at(id));
                }
            }
        }
        match report.failures.first() {
            Some(failure) if given_up == all => Err(failure.clone().at("nothing could be restored")),
            _ => Ok(()),
        }
    }

    /// Restores into a database, in place. Its nodes may go on running.
    pub async fn fill(&self, store: Store, progress: impl FnMut(&str)) -> Result<Report> {
        let mut report = Report::default();
        let files = self.backup_files(&mut report).await?;
        let listings = store.list().await?;
        if let Some(keys) = self.backed_up_keys() {
            store.setting(SIGNING_KEYS, keys).await?;
        }

        files::private_dir(&self.data).map_err(failed)?;
        let ledger = Ledger::open(store, self.data.join(CACHE_FOLDER)).await?;
        report.has_tokens = !listings.is_empty();
        let mut held = Vec::new();
        for listing in listings.into_iter().filter(|listing| self.covers(&listing.campaign.id)) {
            let campaign = ledger.campaign(&listing.campaign.id).await?;
            let log = Stretch::whole(campaign.history(), campaign.listing.campaign.sequence);
            held.push(Held::in_place(campaign.listing.clone(), log));
        }
        let done = self.run(&ledger, held, files, &mut report, progress).await;
        ledger.close().await;
        done.map(|()| report)
    }

    /// Builds a new store beside the old one, and swaps it in only once it is whole. The old one is kept.
    pub async fn rebuild(&self, progress: impl FnMut(&str)) -> Result<Report> {
        let data = &self.data;
        let _lock = Embedded::lock(data)?;
        require!(
            self.force || !Embedded::is_in(data)?,
            IdTaken,
            "{} has a store; pass --force to rebuild it from itself and the backups",
            data.display()
        );
        let folder = |prefix| tempfile::Builder::new().prefix(prefix).tempdir_in(data).map_err(failed);
        if Embedded::is_in(data)? {
            remove_leftovers(data);
        }
        let (copy, building) = (folder(READING)?, folder(RESTORING)?);
        let mut report = Report::default();
        let files = self.backup_files(&mut report).await?;
        let salvage = match Salvage::of(data, copy.path()) {
            Err(error) if error.refusal == Refusal::NewerFormat && self.drops_later_events => Salvage::default(),
            Err(error) if error.refusal == Refusal::NewerFormat => {
                return Err(refusal!(
                    NewerFormat,
                    "{error}, or pass --drop-later-events to go back to the backups alone"
                ));
            }
            salvage => salvage?,
        };
        let salvage = Arc::new(salvage);

        let store = Store::Embedded(Embedded::open(building.path())?);
        let own_keys = salvage.setting(SIGNING_KEYS).filter(|keys| Notary::from_keys(keys).is_ok());
        if let Some(keys) = own_keys.or_else(|| self.backed_up_keys()) {
            store.setting(SIGNING_KEYS, keys).await?;
        }
        store.remember_deleted(salvage.deleted.clone()).await?;
        for credential in salvage.credentials.iter().flatten() {
            store.add_credential(credential.clone()).await?;
        }
        report.has_tokens = salvage.credentials.is_some();
        let ledger = Ledger::open(store, building.path().join(CACHE_FOLDER)).await?;
        let done = self.run(&ledger, Held::all_of(&salvage), files, &mut report, progress).await;
        ledger.close().await;
        done?;
        report.set_aside = swap(data, building.path()).map_err(failed)?;
        drop((salvage, copy, building));
        remove_leftovers(data);
        Ok(report)
    }
}

/// Removes what killed restores left. The data folder must be locked, and have a store.
pub fn remove_leftovers(data: &Path) {
    for entry in fs::read_dir(data).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(READING) || name.starts_with(RESTORING) {
            let _only_takes_room = fs::remove_dir_all(entry.path());
        }
    }
}

/// Gives the folder where the old store now is, if there was one.
fn swap(data: &Path, built: &Path) -> std::io::Result<Option<PathBuf>> {
    let aside = data.join(format!("replaced-{}-{:04x}", pb::now().seconds, rand::random::<u16>()));
    // The witnesses are the last to go and the first to come, so a swap that is cut short is never an empty store.
    if data.join(STORE_FOLDER).exists() {
        files::private_dir(&aside)?;
        fs::rename(data.join(STORE_FOLDER), aside.join(STORE_FOLDER))?;
        for name in STORE_WITNESSES.into_iter().filter(|name| data.join(name).exists()) {
            fs::copy(data.join(name), aside.join(name))?;
        }
    }
    for name in STORE_WITNESSES.into_iter().chain([STORE_FOLDER]) {
        fs::rename(built.join(name), data.join(name))?;
    }
    files::sync_dir(data)?;
    Ok(aside.exists().then_some(aside))
}
