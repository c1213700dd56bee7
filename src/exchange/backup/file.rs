//! Bringing one campaign's backup up to date. Every call here blocks.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    path::Path,
};

use super::folder::{failed, set_aside};
use crate::{
    error::{Error, Result},
    exchange::archive::{self, Survey, Tip},
    files,
    ledger::History,
    pb, require,
};

pub fn back_up(
    path: &Path,
    campaign: pb::Campaign,
    verifier_key: &str,
    history: &History,
    known: Option<Tip>,
    reread: bool,
) -> Result<Option<Tip>> {
    let io = failed(path);
    let head = campaign.sequence;
    let other = File::open(path).ok().filter(|_| known.is_none()).and_then(Survey::identity_of);
    if other.is_some_and(|identity| identity != campaign.identity) {
        set_aside(path).map_err(&io)?;
    }
    let mut file = files::open_private(path).map_err(&io)?;
    let sealed = archive::last_seal(&file);
    let length = file.metadata().map_err(&io)?.len();
    let known = known.filter(|tip| tip.bytes == length);
    // After a failover or a restore, a backup can have as many events as the log, and other ones.
    if let Some((_, root)) = sealed.filter(|(size, _)| *size == head && !reread)
        && history.entry_at(head)?.has_root(root)
    {
        return Ok(known);
    }
    let mut tip = match known {
        Some(tip) => tip,
        None => Survey::whole(file.try_clone().map_err(&io)?, Tip::default()).tip,
    };
    // A backup that has more than the store, or something else, may be the only copy. It is never written over.
    let size = tip.tree.size();
    let is_prefix = size == 0 || (size <= head && history.entry_at(size)?.has_root(tip.tree.root()));
    let is_mended = tip.bytes < length && sealed.is_some();
    if !is_prefix || is_mended {
        set_aside(path).map_err(&io)?;
        file = files::open_private(path).map_err(&io)?;
        tip = Tip::default();
    }
    append(&mut file, &tip, campaign, verifier_key, history, &io)?;
    if tip.bytes == 0 {
        files::sync_dir(files::folder_of(path)).map_err(&io)?;
    }
    let read_back = Survey::whole(file, tip);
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
    verifier_key: &str,
    history: &History,
    io: &impl Fn(io::Error) -> Error,
) -> Result {
    file.set_len(tip.bytes).and_then(|()| file.seek(SeekFrom::End(0))).map_err(io)?;
    let mut out = Vec::new();
    let mut tree = tip.tree.clone();
    let head = campaign.sequence;
    if tip.bytes == 0 {
        archive::put_header(&mut out, pb::Campaign { sequence: 0, ..campaign }, false, verifier_key);
    }
    for entry in history.entries(tree.size() + 1, head) {
        let entry = entry?;
        entry.add_to(&mut tree)?;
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
