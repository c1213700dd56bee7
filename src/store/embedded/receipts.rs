//! Which campaigns the store has, and how far each was acknowledged, in two small files outside it.
//!
//! Only a restore reads them, to say what it could not recover from a store that is past reading.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    path::Path,
};

use parking_lot::Mutex;

use crate::{files, pb, store::Listing};

/// A line for each campaign: its log's number, its id and its identity. A later line replaces it, with no id if it is
/// deleted.
pub const NAMES_FILE: &str = "names";
/// Eight bytes at the place of each log's number: its head, if it has moved since the store was opened.
pub const ACKNOWLEDGED_FILE: &str = "acknowledged";

pub struct Receipts {
    names: File,
    acknowledged: File,
    heads: Mutex<Vec<[u8; 8]>>,
}

impl Receipts {
    /// Starts both files anew. The watermarks have every head at this point.
    pub fn start<'a>(data: &Path, listings: impl Iterator<Item = &'a Listing>) -> io::Result<Self> {
        files::write_private(&data.join(NAMES_FILE), listings.map(line).collect::<String>().as_bytes())?;
        let mut names = files::open_private(&data.join(NAMES_FILE))?;
        names.seek(SeekFrom::End(0))?;
        let acknowledged = files::open_private(&data.join(ACKNOWLEDGED_FILE))?;
        acknowledged.set_len(0)?;
        Ok(Self { names, acknowledged, heads: Mutex::default() })
    }

    pub fn note_name(&self, listing: &Listing) -> io::Result<()> {
        (&self.names).write_all(line(listing).as_bytes())
    }

    /// It takes one write, however many logs have moved.
    pub fn note_heads(&self, moved: impl Iterator<Item = (u64, u64)>) -> io::Result<()> {
        let mut heads = self.heads.lock();
        let (mut first, mut end) = (usize::MAX, 0);
        for (number, head) in moved {
            let place = number as usize;
            (first, end) = (first.min(place), end.max(place + 1));
            if heads.len() < end {
                heads.resize(end, [0; 8]);
            }
            heads[place] = head.to_le_bytes();
        }
        let Some(changed) = heads.get(first..end) else { return Ok(()) };
        let mut file = &self.acknowledged;
        file.seek(SeekFrom::Start(first as u64 * 8))?;
        file.write_all(changed.as_flattened())
    }

    pub fn sync(&self) -> io::Result<()> {
        self.names.sync_data().and_then(|()| self.acknowledged.sync_data())
    }
}

fn line(listing: &Listing) -> String {
    format!("{} {} {}\n", listing.number, listing.campaign.id, listing.campaign.identity)
}

/// Each campaign by its id, with its noted head. `None` if the store kept no receipts.
pub fn read(data: &Path) -> Option<BTreeMap<String, Listing>> {
    let heads = fs::read(data.join(ACKNOWLEDGED_FILE)).ok()?;
    let names = fs::read_to_string(data.join(NAMES_FILE)).ok()?;
    let lines = names.lines().filter_map(|line| line.split_once(' '));
    let latest: BTreeMap<u64, &str> = lines.filter_map(|(number, rest)| Some((number.parse().ok()?, rest))).collect();
    let row = |(number, rest): (u64, &str)| {
        let (id, identity) = rest.split_once(' ').unwrap_or((rest, ""));
        let sequence = heads.as_chunks().0.get(number as usize).map_or(0, |head| u64::from_le_bytes(*head));
        let campaign = pb::Campaign { id: id.into(), identity: identity.into(), sequence, ..Default::default() };
        crate::id::is_valid(id).then(|| (id.to_owned(), Listing { number, campaign }))
    };
    Some(latest.into_iter().filter_map(row).collect())
}
