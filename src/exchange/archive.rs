//! The archive: one file with a campaign's whole history. `docs/storage.md` describes it.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
};

use bytes::{BufMut, Bytes};
use parking_lot::Mutex;
use prost::Message;

use crate::{
    access::View,
    error::{Error, Refusal, Result},
    ledger::{Entry, History, Ledger, Reader, Stretch},
    pb::{self, ArchiveHeader},
    proof::{Frontier, Hash},
    refusal, require,
    store::{FORMAT, RawEntry, check_format},
};

pub const MAGIC: &[u8] = b"campaign-ledger archive\n";
const HEADER: u8 = b'H';
const ENTRY: u8 = b'E';
const SEAL: u8 = b'S';
/// A frame's tag, length and checksum.
const FRAMING: usize = 9;
pub const SEAL_BYTES: u64 = FRAMING as u64 + 40;
/// Larger than any entry that the limits on commands allow.
const LARGEST_FRAME: u32 = 64 << 20;
/// The index keeps one offset for about this much of the file.
const STRETCH_BYTES: u64 = 16 << 10;
const CHUNK_BYTES: usize = 64 << 10;

fn put_frame(out: &mut Vec<u8>, tag: u8, payload: &[u8]) {
    let start = out.len();
    out.put_u8(tag);
    out.put_u32(payload.len() as u32);
    out.put_slice(payload);
    out.put_u32(crc32fast::hash(&out[start..]));
}

pub fn put_header(out: &mut Vec<u8>, campaign: pb::Campaign, for_table: bool, verifier_key: &str) {
    let header =
        ArchiveHeader { format: FORMAT, campaign: Some(campaign), for_table, verifier_key: verifier_key.into() };
    out.put_slice(MAGIC);
    put_frame(out, HEADER, &header.encode_to_vec());
}

pub fn put_entry(out: &mut Vec<u8>, entry: &Entry) {
    put_frame(out, ENTRY, &entry.stored.encode_to_vec());
}

/// A seal says that the file is whole up to here. An export has one; a backup gains one with each addition.
pub fn put_seal(out: &mut Vec<u8>, size: u64, root: Hash) {
    put_frame(out, SEAL, &[&size.to_be_bytes()[..], &root.0].concat());
}

/// The next piece of an export, from event `from` on, with the last event that it holds.
pub fn export_from(view: &View, campaign: &pb::Campaign, verifier_key: &str, from: u64) -> Result<(Vec<u8>, u64)> {
    let mut out = Vec::new();
    let mut last = from - 1;
    if from == 1 {
        put_header(
            &mut out,
            pb::Campaign { name: view.game().name().into(), sequence: view.head(), ..campaign.clone() },
            !view.is_gm(),
            verifier_key,
        );
    }
    // A bound on the read keeps the store from fetching much more than this piece takes.
    for entry in view.stored(from, from + 511, view.is_gm()) {
        let entry = entry?;
        put_entry(&mut out, &entry);
        last = entry.last();
        if out.len() >= 4 * CHUNK_BYTES {
            break;
        }
    }
    if last == view.head() {
        put_seal(&mut out, last, view.root());
    }
    Ok((out, last))
}

pub fn unreadable(error: io::Error) -> Error {
    refusal!(StoreUnavailable, "the archive could not be read or kept: {error}")
}

/// The next frame, or `None` at the end of the file.
fn read_frame(file: &mut impl BufRead) -> Result<Option<(u8, Bytes)>> {
    if file.fill_buf().map_err(unreadable)?.is_empty() {
        return Ok(None);
    }
    let mut frame = Vec::new();
    let mut take = |frame: &mut Vec<u8>, count: u64| -> Result {
        frame.reserve(count.min(CHUNK_BYTES as u64) as usize);
        require!(
            file.take(count).read_to_end(frame).map_err(unreadable)? as u64 == count,
            InvalidFile,
            "the file is cut short"
        );
        Ok(())
    };
    take(&mut frame, 5)?;
    let length = u32::from_be_bytes([frame[1], frame[2], frame[3], frame[4]]);
    require!(length <= LARGEST_FRAME, InvalidFile, "a frame has an impossible length");
    take(&mut frame, u64::from(length) + 4)?;
    let end = frame.len() - 4;
    require!(frame[end..] == crc32fast::hash(&frame[..end]).to_be_bytes(), InvalidFile, "a frame's checksum is wrong");
    Ok(Some((frame[0], Bytes::from(frame).slice(5..end))))
}

/// The size and root that a file's last seal states, if it ends in a sound one.
pub fn last_seal(file: &mut File) -> Option<(u64, Hash)> {
    file.seek(SeekFrom::End(-(SEAL_BYTES as i64))).ok()?;
    let (tag, payload) = read_frame(&mut BufReader::new(file)).ok()??;
    let (size, root) = payload.split_first_chunk().filter(|_| tag == SEAL)?;
    Some((u64::from_be_bytes(*size), Hash(root.try_into().ok()?)))
}

/// How far a file is sound: to the end of a seal, with the tree that the seal is of.
#[derive(Clone, Debug, Default)]
pub struct Tip {
    pub bytes: u64,
    pub tree: Frontier,
}

/// What reading a file found.
#[derive(Default)]
pub struct Survey {
    pub header: ArchiveHeader,
    pub tip: Tip,
    /// What is wrong after the tip, with the place.
    pub damage: Option<Error>,
    pub withholds: bool,
    /// The root at the size that was asked for.
    pub old_root: Option<Hash>,
    /// Where to start reading for an event: each stretch's first event and offset.
    stretches: Vec<(u64, u64)>,
}

impl Survey {
    /// Reads a file on from a tip, hashing every event. It blocks.
    pub fn from(mut file: &File, tip: Tip, old_size: u64) -> Self {
        let mut survey = Self { tip: tip.clone(), ..Self::default() };
        let mut at = tip;
        let read = file.seek(SeekFrom::Start(at.bytes)).map_err(unreadable);
        let read = read.and_then(|_| survey.read(&mut BufReader::with_capacity(CHUNK_BYTES, file), &mut at, old_size));
        survey.damage = read.err().map(|error| match error.refusal {
            Refusal::InvalidFile | Refusal::StoreDamaged if at.bytes > 0 => {
                refusal!(
                    InvalidFile,
                    "the archive is damaged at byte {}, after event {}: {error}",
                    at.bytes,
                    at.tree.size()
                )
            }
            _ => error,
        });
        survey
    }

    /// The events of the file that was surveyed, up to the tip.
    pub fn sound_part_of(&mut self, file: File) -> Stretch {
        let stretches = std::mem::take(&mut self.stretches);
        let end = self.tip.bytes;
        let file = Mutex::new(file);
        let history = History::from_fn(move |from, to| read_stretch(&mut file.lock(), &stretches, end, from, to));
        Stretch::whole(history, self.tip.tree.size())
    }

    fn read(&mut self, file: &mut impl BufRead, at: &mut Tip, old_size: u64) -> Result {
        if at.bytes == 0 {
            let mut magic = Vec::new();
            file.take(MAGIC.len() as u64).read_to_end(&mut magic).map_err(unreadable)?;
            check_magic(&magic)?;
            at.bytes = MAGIC.len() as u64;
            let (_, header) = read_frame(file)?
                .filter(|(tag, _)| *tag == HEADER)
                .ok_or_else(|| refusal!(InvalidFile, "it has no header"))?;
            self.header =
                ArchiveHeader::decode(header.clone()).map_err(|error| refusal!(InvalidFile, "its header: {error}"))?;
            check_format("the archive", self.header.format)?;
            at.bytes += (header.len() + FRAMING) as u64;
        }
        while let Some((tag, payload)) = read_frame(file)? {
            let length = (payload.len() + FRAMING) as u64;
            let next = at.tree.size() + 1;
            if tag == SEAL {
                let is_true = payload == [&at.tree.size().to_be_bytes()[..], &at.tree.root().0].concat();
                require!(
                    is_true && next > 1,
                    InvalidFile,
                    "the events do not have the Merkle root that they were sealed with"
                );
                self.tip = Tip { bytes: at.bytes + length, tree: at.tree.clone() };
            } else {
                require!(tag == ENTRY, InvalidFile, "a frame is of no known kind");
                let entry = Entry::decode(payload, next)?;
                require!(
                    entry.header.first == next,
                    InvalidFile,
                    "event {} comes where {next} should",
                    entry.header.first
                );
                let mut tree = at.tree.clone();
                for leaf in entry.leaf_hashes() {
                    tree.push(leaf?);
                    self.old_root = self.old_root.or((tree.size() == old_size).then(|| tree.root()));
                }
                require!(
                    entry.has_root(tree.root()),
                    InvalidFile,
                    "event {next}'s command no longer has the hash that it was written with"
                );
                let mut salted =
                    entry.stored.events.iter().map(|event| &event.body).chain([&entry.stored.record]).flatten();
                self.withholds |= salted.any(pb::Salted::is_withheld);
                if self.stretches.last().is_none_or(|(_, start)| at.bytes - start >= STRETCH_BYTES) {
                    self.stretches.push((next, at.bytes));
                }
                at.tree = tree;
            }
            at.bytes += length;
        }
        require!(self.tip.bytes == at.bytes, InvalidFile, "the file is cut short");
        Ok(())
    }
}

pub fn check_magic(start: &[u8]) -> Result {
    require!(start.starts_with(MAGIC), InvalidFile, "this is not a campaign-ledger archive; `export` makes one");
    Ok(())
}

/// An archive that has been hashed and replayed.
pub struct Archive {
    pub survey: Survey,
    pub reader: Reader,
}

impl Archive {
    /// Refuses a file with any damage. It blocks.
    pub fn open(file: File, old_size: u64) -> Result<Self> {
        let mut survey = Survey::from(&file, Tip::default(), old_size);
        survey.damage.clone().map_or(Ok(()), Err)?;
        let Stretch { history, end, .. } = survey.sound_part_of(file);
        let reader = Reader::replay(&history, end).map_err(|error| match error.refusal {
            Refusal::StoreDamaged => refusal!(InvalidFile, "the archive does not replay: {error}"),
            _ => error,
        })?;

        Ok(Self { survey, reader })
    }

    /// The campaign as its own events describe it, under the archive's id.
    pub fn campaign(&self) -> pb::Campaign {
        let table = self.reader.projection.game.for_table();
        pb::Campaign {
            id: self.survey.header.campaign.as_ref().map(|campaign| campaign.id.clone()).unwrap_or_default(),
            name: table.name().into(),
            rule_set: table.profile().id.into(),
            sequence: self.reader.head(),
            shelved: table.is_shelved(),
        }
    }

    /// Makes it a campaign of the ledger, whole or not at all. An empty `id` keeps the archive's.
    pub async fn import(&self, ledger: &Ledger, id: &str, dry_run: bool) -> Result<pb::Campaign> {
        require!(
            !self.survey.withholds,
            InvalidFile,
            "this is a player's archive, with sealed events; it can be verified, but only the GM's can be imported"
        );
        let mut campaign = self.campaign();
        if !id.is_empty() {
            id.clone_into(&mut campaign.id);
        }
        crate::id::check("campaign", &campaign.id)?;
        let taken = || refusal!(IdTaken, "the campaign id {:?} is taken; import it under another", campaign.id);
        if ledger.store.find(&campaign.id).await?.is_some() {
            return Err(taken());
        }
        if dry_run || ledger.adopt_history(campaign.clone(), &self.reader.history, None).await? {
            Ok(campaign)
        } else {
            Err(taken())
        }
    }
}

fn read_stretch(file: &mut File, stretches: &[(u64, u64)], end: u64, from: u64, to: u64) -> Result<Vec<RawEntry>> {
    let place = stretches.partition_point(|(first, _)| *first <= from).saturating_sub(1);
    let Some((_, start)) = stretches.get(place) else { return Ok(Vec::new()) };
    let stop = stretches.get(place + 1).map_or(end, |(_, next)| end.min(*next));
    file.seek(SeekFrom::Start(*start)).map_err(unreadable)?;
    let mut frames = BufReader::with_capacity(CHUNK_BYTES, file.take(stop.saturating_sub(*start)));
    let mut entries = Vec::new();
    while let Some((tag, bytes)) = read_frame(&mut frames)? {
        if tag == ENTRY {
            let entry = Entry::decode(bytes.clone(), from)?;
            entries.extend(
                (entry.last() >= from && entry.header.first <= to).then(|| RawEntry { last: entry.last(), bytes }),
            );
        }
    }
    Ok(entries)
}
