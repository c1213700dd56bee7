//! Reading all that can still be read of a store, however damaged. It works on a copy, and every call here blocks.

use std::{collections::BTreeMap, fs, io, path::Path, sync::Arc};

use prost::Message;

use super::{
    db::Db,
    failure::{damaged, failed, guarded},
    journal, keys, receipts,
    tree::{Folder, STORE_FOLDER, Tree},
    values,
    watermarks::{Mark, WATERMARKS_FILE, Watermarks},
};
use crate::{
    error::{Refusal, Result},
    pb::{self, Credential},
    store::{Deleted, Listing, RawEntry},
};

#[derive(Default)]
pub struct Salvage {
    /// By id.
    pub campaigns: BTreeMap<String, Salvaged>,
    pub deleted: Vec<Deleted>,
    /// Only from a store that has lost nothing, since a lost change could be a revocation.
    pub credentials: Option<Vec<Credential>>,
    /// The journal's runs of entries by log, old or new, with the head that each follows. Nothing vouches for them.
    pub journal: BTreeMap<u64, Vec<(u64, Vec<RawEntry>)>>,
    tree: Option<Arc<Tree>>,
}

pub struct Salvaged {
    pub number: u64,
    /// Empty if it had none, or if that is lost.
    pub identity: String,
    /// The most that anything says was acknowledged.
    pub acknowledged: u64,
    /// Nothing more can have been.
    pub is_certain: bool,
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if entry.file_type()?.is_dir() { copy_folder(&from, &to)? } else { _ = fs::copy(from, to)? }
    }
    Ok(())
}

impl Salvage {
    /// `scratch` is an empty folder for the copy. It refuses only a store that a newer release wrote.
    pub fn of(data: &Path, scratch: &Path) -> Result<Self> {
        let store = data.join(STORE_FOLDER);
        let has_watermarks = fs::copy(data.join(WATERMARKS_FILE), scratch.join(WATERMARKS_FILE)).is_ok();
        let watermarks = Watermarks::open(&scratch.join(WATERMARKS_FILE)).map_err(failed)?;
        let appends = journal::unchecked_appends(&fs::read(store.join(journal::FILE)).unwrap_or_default().into());
        let mut salvage = Self::default();
        let mut listed = Vec::new();
        let mut opened_heads = None;
        if store.join("db").try_exists().map_err(failed)? {
            // What can't be copied is as good as damaged, but a full disk is no reason to go without the store.
            if let Err(error) = copy_folder(&store, &scratch.join(STORE_FOLDER))
                && matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::PermissionDenied)
            {
                return Err(failed(error));
            }
            let folder = Folder::new(scratch.join(STORE_FOLDER));
            match guarded(|| Db::open(&folder)) {
                Ok(db) => {
                    let published = db.memory().published.clone();
                    opened_heads =
                        Some(BTreeMap::from_iter(published.into_iter().map(|log| (log, db.head(log).unwrap_or(0)))));
                    salvage.credentials = has_watermarks.then(|| db.memory().credentials.values().cloned().collect());
                    salvage.tree = Some(db.tree.clone());
                }
                Err(error) if error.refusal == Refusal::NewerFormat => return Err(error),
                Err(_) => salvage.tree = guarded(|| Tree::open(&folder)).ok().map(Arc::new),
            }
            listed = guarded(|| Ok(salvage.listed())).unwrap_or_default();
        }

        let receipts = receipts::read(data).filter(|_| has_watermarks);
        let (deleted, live): (Vec<Listing>, Vec<Listing>) =
            listed.into_iter().partition(|row| row.campaign.id.is_empty());
        let is_live = |row: &&Listing| deleted.iter().all(|deleted| deleted.number != row.number);
        salvage.deleted = deleted.iter().filter_map(|row| Deleted::from_stored(row.campaign.clone())).collect();
        for Listing { number, campaign } in
            live.into_iter().chain(receipts.iter().flat_map(BTreeMap::values).filter(is_live).cloned())
        {
            let pb::Campaign { id, identity, .. } = campaign;
            let noted = receipts.as_ref().and_then(|receipts| receipts.get(&id)).map(|row| row.campaign.sequence);
            let opened = opened_heads.as_ref().and_then(|heads| heads.get(&number).copied());
            let acknowledged = watermarks.saw(Mark::Head(number)).max(noted.max(opened).unwrap_or(0));
            salvage
                .campaigns
                .insert(id, Salvaged { number, identity, acknowledged, is_certain: noted.or(opened).is_some() });
        }
        for append in appends {
            salvage.journal.entry(append.number).or_default().push((append.after, append.entries));
        }
        Ok(salvage)
    }

    fn listed(&self) -> Vec<Listing> {
        let rows = self.tree.iter().flat_map(|tree| tree.sled.scan_prefix(keys::LISTINGS)).map_while(Result::ok);
        rows.filter_map(|(key, value)| {
            Some(Listing { number: keys::number(&key, 0), campaign: pb::Campaign::decode(&value[..]).ok()? })
        })
        .collect()
    }

    pub fn setting(&self, name: &str) -> Option<String> {
        let value = guarded(|| Ok(self.tree.as_ref().and_then(|tree| tree.sled.get(keys::setting(name)).ok()?)));
        String::from_utf8(value.ok()??.to_vec()).ok()
    }

    /// As a store's read. Every failure is damage.
    pub fn read(&self, number: u64, from: u64, to: u64) -> Result<Vec<RawEntry>> {
        let Some(tree) = &self.tree else { return Ok(Vec::new()) };
        guarded(|| values::get(&tree.sled, number, from, to)).map_err(|error| damaged(error.message))
    }
}
