//! The folder of the backups, and telling that it is the one that they were made in. Every call here blocks.

use std::{
    collections::BTreeSet,
    fs, io,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result},
    exchange::archive::Survey,
    files,
    ledger::SIGNING_KEYS,
    pb, refusal, require,
    store::Deleted,
};

const EXTENSION: &str = "ledger";
/// In the data folder.
const NOTE_FILE: &str = "last-backup";

/// Among the backups: a line for each deleted campaign, with its id and its identity.
const DELETIONS_FILE: &str = "deletions";

pub struct Folder {
    path: PathBuf,
    is_named: bool,
    pub data: PathBuf,
}

/// What the data folder remembers of the last complete round.
#[derive(Serialize, Deserialize)]
struct Note {
    folder: PathBuf,
    /// In Unix seconds.
    complete: i64,
    /// If the folder is missing, that may be a disk that is not mounted.
    may_be_unmounted: bool,
}

/// The backup files in a folder, by name.
pub fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder)?.map(|file| Ok(file?.path())).collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION)));
    paths.sort();
    Ok(paths)
}

pub fn deletions_in(folder: &Path) -> BTreeSet<Deleted> {
    let lines = fs::read_to_string(folder.join(DELETIONS_FILE)).unwrap_or_default();
    let rows = lines.lines().filter_map(|line| line.split_once(' '));
    let sound = rows.filter(|(id, identity)| crate::id::is_valid(id) && crate::identity::is_valid(identity));
    sound.map(|(id, identity)| Deleted { id: id.into(), identity: identity.into() }).collect()
}

pub fn failed(path: &Path) -> impl Fn(io::Error) -> Error + use<> {
    let place = path.display().to_string();
    move |error| refusal!(StoreUnavailable, "the backup at {place} failed: {error}")
}

pub fn set_aside(path: &Path) -> io::Result<()> {
    let aside = path.with_added_extension(format!("set-aside-{}-{:04x}", pb::now().seconds, rand::random::<u16>()));
    tracing::warn!(from = %path.display(), to = %aside.display(), "a backup does not match the store, and is kept aside");
    fs::rename(path, aside)
}

impl Folder {
    pub fn new(path: PathBuf, is_named: bool, data: PathBuf) -> Self {
        Self { path: std::path::absolute(&path).unwrap_or(path), is_named, data }
    }

    pub fn file_of(&self, campaign: &str) -> PathBuf {
        self.path.join(format!("{campaign}.{EXTENSION}"))
    }

    /// Moves a campaign's file into `deleted/`, and gives its place there. A later campaign's file stays.
    pub fn keep_as_deleted(&self, Deleted { id: campaign, identity }: &Deleted) -> Result<Option<PathBuf>> {
        let file = self.file_of(campaign);
        if fs::File::open(&file).ok().and_then(Survey::identity_of).as_ref() != Some(identity) {
            return Ok(None);
        }
        let folder = file.with_file_name("deleted");
        let time = crate::pb::now();
        let kept = folder.join(format!("{campaign}-{}{:03}.{EXTENSION}", time.seconds, time.nanos / 1_000_000));
        crate::files::private_dir(&folder).and_then(|()| fs::rename(&file, &kept)).map_err(failed(&file))?;
        fs::File::open(&folder).and_then(|folder| folder.sync_all()).map_err(failed(&kept))?;
        Ok(Some(kept))
    }

    /// Lists the deletions for a restore that has no store to ask. A campaign that is in play is not among them.
    pub fn note_deletions(&self, deleted: Vec<Deleted>, in_play: &[pb::Campaign]) -> Result {
        let known = deletions_in(&self.path);
        let mut all: BTreeSet<Deleted> = known.iter().cloned().chain(deleted).collect();
        in_play.iter().for_each(|campaign| _ = all.remove(&Deleted::of(campaign)));
        let path = self.path.join(DELETIONS_FILE);
        let lines: String = all.iter().map(|row| format!("{} {}\n", row.id, row.identity)).collect();
        if all == known { Ok(()) } else { files::write_private(&path, lines.as_bytes()).map_err(failed(&path)) }
    }

    fn note(&self) -> Option<Note> {
        serde_json::from_slice(&fs::read(self.data.join(NOTE_FILE)).ok()?)
            .ok()
            .filter(|note: &Note| note.folder == self.path)
    }

    pub fn last_complete(&self) -> Option<i64> {
        self.note().map(|note| note.complete)
    }

    /// Every folder of backups has the signing keys, and the empty place where a disk is mounted has not.
    pub fn check_is_there(&self) -> Result {
        let is_gone = self.note().is_some_and(|note| note.may_be_unmounted) && !self.path.join(SIGNING_KEYS).exists();
        require!(
            !is_gone,
            StoreUnavailable,
            "the backups are no longer in {}; mount their disk, or run `campaign-ledger backup --start-afresh` to make new ones there",
            self.path.display()
        );
        Ok(())
    }

    /// Makes the folder, and keeps the signing keys there, so that checkpoints are signed alike after a restore.
    pub fn prepare(&self, keys: &str, starts_afresh: bool) -> Result {
        if !starts_afresh {
            self.check_is_there()?;
        }
        let keep_keys = || {
            files::private_dir(&self.path)?;
            let path = self.path.join(SIGNING_KEYS);
            match fs::read(&path) {
                Ok(kept) if kept == keys.as_bytes() => return Ok(()),
                Ok(_) => set_aside(&path)?,
                Err(_) => {}
            }
            files::write_private(&path, keys.as_bytes())
        };
        keep_keys().map_err(failed(&self.path))
    }

    /// The backups are whole even if the data folder can't take the note, so that is only a warning.
    pub fn note_complete(&self, complete: i64) -> Result {
        // The disk may have gone during the round.
        self.check_is_there()?;
        let may_be_unmounted = self.is_named || !files::are_on_one_disk(&self.path, &self.data);
        let note = serde_json::to_vec(&Note { folder: self.path.clone(), complete, may_be_unmounted });
        if let Err(error) =
            note.map_err(io::Error::from).and_then(|note| files::write_private(&self.data.join(NOTE_FILE), &note))
        {
            tracing::warn!(%error, "the time of the backups was not noted");
        }
        Ok(())
    }
}
