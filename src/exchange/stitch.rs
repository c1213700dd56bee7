//! The longest sound history that can be put together from several damaged or partial copies. Every call here blocks.
//!
//! Each entry holds the root of all that came before it, so it fits in only one place, wherever it was found.

use std::{
    fs::File,
    io::{BufWriter, Seek, SeekFrom, Write},
};

use super::archive::{self, unreadable};
use crate::{
    error::{Refusal, Result},
    ledger::{Entry, Stretch},
    pb,
    proof::Frontier,
};

/// Takes the entries of a stretch that follow on from a tree, until one doesn't.
fn follow(source: &Stretch, tree: &mut Frontier, mut take: impl FnMut(&Entry, &Frontier) -> Result) -> Result {
    if tree.size() < source.after {
        return Ok(());
    }
    for entry in source.history.entries(tree.size() + 1, source.end) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) if error.refusal == Refusal::StoreDamaged || error.refusal == Refusal::InvalidFile => break,
            Err(error) => return Err(error),
        };
        let mut next = tree.clone();
        let is_whole = entry.add_to(&mut next).is_ok();
        if !is_whole || entry.header.first != tree.size() + 1 || !entry.has_root(next.root()) {
            break;
        }
        *tree = next;
        take(&entry, tree)?;
    }
    Ok(())
}

/// The root of a log's first entry, if that is sound.
pub fn first_root(log: &Stretch) -> Option<bytes::Bytes> {
    let first = Stretch { end: 1, ..log.clone() };
    sound_part(&first).ok().filter(|sound| sound.end == 1)?.history.first_root().ok()
}

/// The part of a whole log that is sound: up to the end of the last commit before any damage.
pub fn sound_part(log: &Stretch) -> Result<Stretch> {
    let mut end = 0;
    follow(log, &mut Frontier::default(), |entry, _| {
        end = if entry.last() == entry.header.commit_end { entry.last() } else { end };
        Ok(())
    })?;
    Ok(Stretch { end, ..log.clone() })
}

/// Writes an archive, and gives its last event, which is 0 if nothing was sound. Where sources differ, the first counts.
pub fn write(sources: &[Stretch], campaign: pb::Campaign, verifier_key: &str, file: &File) -> Result<u64> {
    let mut out = BufWriter::new(file);
    let mut frames = Vec::new();
    archive::put_header(&mut frames, campaign, false, verifier_key);
    let mut tree = Frontier::default();
    let mut written = 0;
    // Where the last whole commit ends, and the tree there.
    let mut whole = (0, tree.clone());
    let mut reached = None;
    while reached.replace(tree.size()) != Some(tree.size()) {
        for source in sources {
            follow(source, &mut tree, |entry, tree| {
                archive::put_entry(&mut frames, entry);
                written += frames.len() as u64;
                if entry.last() == entry.header.commit_end {
                    whole = (written, tree.clone());
                }
                out.write_all(&std::mem::take(&mut frames)).map_err(unreadable)
            })?;
            if reached != Some(tree.size()) {
                break;
            }
        }
    }
    let (length, tree) = whole;
    let mut seal = Vec::new();
    archive::put_seal(&mut seal, tree.size(), tree.root());
    let mut finish = || {
        out.seek(SeekFrom::Start(length))?;
        file.set_len(length)?;
        out.write_all(&seal).and_then(|()| out.flush())
    };
    finish().map_err(unreadable).map(|()| tree.size())
}
