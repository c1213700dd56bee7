//! Keeping, as an archive, the history that a node knew and the database lost.

use std::{fs::File, path::PathBuf};

use super::folder::{Folder, failed};
use crate::{
    error::Result,
    exchange::{
        archive::{Survey, Tip},
        stitch,
    },
    files,
    ledger::{History, Lost, Stretch},
    pb, require,
};

/// The node has only the last events. The rest are in its backup, or else still in the database. It blocks.
pub fn keep(
    folder: &Folder,
    Lost { campaign, tail }: Lost,
    stored: Option<History>,
    key: &str,
) -> Result<(PathBuf, u64)> {
    let backup =
        File::open(folder.file_of(&campaign.id)).ok().map(|file| Survey::whole(file, Tip::default()).sound_part());
    let stored = stored.map(|history| Stretch::whole(history, tail.after));
    let sources: Vec<Stretch> = [Some(tail), backup, stored].into_iter().flatten().collect();

    let lost = folder.data.join("lost");
    let path = lost.join(format!("{}-{}-{:04x}.ledger", campaign.id, pb::now().seconds, rand::random::<u16>()));
    let file =
        files::private_dir(&lost).and_then(|()| tempfile::NamedTempFile::new_in(&lost)).map_err(failed(&path))?;
    let events = stitch::write(&sources, campaign, key, file.as_file())?;
    require!(events > 0, StoreDamaged, "this node has none of it");
    let kept = file.as_file().sync_all().and_then(|()| Ok(file.persist(&path)?)).and_then(|_| files::sync_dir(&lost));
    kept.map_err(failed(&path)).map(|()| (path, events))
}
