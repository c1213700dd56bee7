//! Reading an archive through, hashing every event, to find how far it is sound.

use std::{fs::File, io::Read};

use prost::Message;

use super::{
    frames::{ENTRY, FRAMING, Frames, HEADER, MAGIC, SEAL, check_magic, unreadable},
    stretches::{SharedFile, Stretches},
};
use crate::{
    error::{Error, Refusal, Result},
    identity,
    ledger::{Entry, Hashed, History, Stretch},
    pb::{self, ArchiveHeader},
    proof::{Frontier, Hash},
    refusal, require,
    store::check_format,
};

/// How far a file is sound: to the end of a seal, with the tree that the seal is of.
#[derive(Clone, Debug, Default)]
pub struct Tip {
    pub bytes: u64,
    pub tree: Frontier,
}

/// What reading a file has found. As an iterator it reads on, and gives each sound entry. It blocks.
pub struct Survey {
    pub header: ArchiveHeader,
    pub tip: Tip,
    /// What is wrong after the tip, with the place.
    pub damage: Option<Error>,
    pub withholds: bool,
    /// The root at the size that was asked for.
    pub old_root: Option<Hash>,
    old_size: u64,
    pub(super) first_root: bytes::Bytes,
    /// How far it has read, which may be past the last seal.
    at: Tip,
    frames: Frames<Box<dyn Read + Send + Sync>>,
    stretches: Stretches,
}

impl Survey {
    /// Reads all of a file from a tip on.
    pub fn whole(file: File, tip: Tip) -> Self {
        let mut survey = Self::begin(file, tip, 0);
        survey.by_ref().for_each(drop);
        survey
    }

    /// Reads only the header, if that lies ahead.
    pub(super) fn begin(file: File, tip: Tip, old_size: u64) -> Self {
        let file = SharedFile::new(file);
        let mut survey = Self {
            header: ArchiveHeader::default(),
            damage: None,
            withholds: false,
            old_root: None,
            old_size,
            first_root: Default::default(),
            frames: Frames::of(Box::new(file.reader_at(tip.bytes.max(MAGIC.len() as u64)))),
            stretches: Stretches::of(file.clone()),
            at: tip.clone(),
            tip,
        };
        if survey.at.bytes == 0 {
            survey.damage = survey.read_header(file.reader_at(0)).err().map(|error| survey.placed(error));
        }
        survey
    }

    pub fn campaign_id(&self) -> String {
        self.header.campaign.as_ref().map(|campaign| campaign.id.clone()).unwrap_or_default()
    }

    /// Of the campaign that the file is of. It must have read the first entry.
    pub fn identity(&self) -> String {
        let named =
            self.header.campaign.as_ref().map(|campaign| &campaign.identity).filter(|named| identity::is_valid(named));
        named.cloned().unwrap_or_else(|| identity::derive(&self.first_root, &self.campaign_id()))
    }

    /// The same, from the start of a file. `None` if that can't be read.
    pub fn identity_of(file: File) -> Option<String> {
        let mut survey = Self::begin(file, Tip::default(), 0);
        survey.next().map(|_| survey.identity())
    }

    /// All that it has read, and all that it goes on to read.
    pub(super) fn history(&self) -> History {
        self.stretches.history()
    }

    /// The file's events, up to the tip.
    pub fn sound_part(&self) -> Stretch {
        Stretch::whole(self.history(), self.tip.tree.size())
    }

    fn placed(&self, error: Error) -> Error {
        let Tip { bytes, tree } = &self.at;
        match error.refusal {
            Refusal::InvalidFile | Refusal::StoreDamaged if *bytes > 0 => {
                refusal!(InvalidFile, "the archive is damaged at byte {bytes}, after event {}: {error}", tree.size())
            }
            _ => error,
        }
    }

    fn read_header(&mut self, from_the_start: impl Read) -> Result {
        let mut magic = Vec::new();
        from_the_start.take(MAGIC.len() as u64).read_to_end(&mut magic).map_err(unreadable)?;
        check_magic(&magic)?;
        self.at.bytes = MAGIC.len() as u64;
        let Some((HEADER, header)) = self.frames.read_next()? else {
            return Err(refusal!(InvalidFile, "it has no header"));
        };
        self.header =
            ArchiveHeader::decode(&header[..]).map_err(|error| refusal!(InvalidFile, "its header: {error}"))?;
        check_format("the archive", self.header.format)?;
        self.at.bytes += (header.len() + FRAMING) as u64;
        Ok(())
    }

    fn read_entry(&mut self) -> Result<Option<Hashed>> {
        while let Some((tag, payload)) = self.frames.read_next()? {
            let end = self.at.bytes + (payload.len() + FRAMING) as u64;
            if tag != SEAL {
                require!(tag == ENTRY, InvalidFile, "a frame is of no known kind");
                let hashed = self.check_entry(payload)?;
                self.stretches.add_entry(hashed.entry.header.first, self.at.bytes, end);
                self.at.bytes = end;
                return Ok(Some(hashed));
            }
            let tree = &self.at.tree;
            let is_true = tree.size() > 0 && payload == [&tree.size().to_be_bytes()[..], &tree.root().0].concat();
            require!(is_true, InvalidFile, "the events do not have the Merkle root that they were sealed with");
            self.at.bytes = end;
            self.tip = self.at.clone();
        }
        require!(self.tip.bytes == self.at.bytes, InvalidFile, "the file is cut short");
        Ok(None)
    }

    fn check_entry(&mut self, bytes: bytes::Bytes) -> Result<Hashed> {
        let next = self.at.tree.size() + 1;
        let hashed = Entry::decode(bytes.clone(), next)?.hashed()?;
        let Entry { stored, header, .. } = &hashed.entry;
        require!(header.first == next, InvalidFile, "event {} comes where {next} should", header.first);
        // It is stored as it is, and a shared store tells one log from another by those last bytes.
        require!(bytes.ends_with(&stored.root), InvalidFile, "an entry does not end with its root");
        let mut tree = self.at.tree.clone();
        for leaf in &hashed.leaves {
            tree.push(*leaf);
            self.old_root = self.old_root.or((tree.size() == self.old_size).then(|| tree.root()));
        }
        require!(
            hashed.entry.has_root(tree.root()),
            InvalidFile,
            "event {next}'s command no longer has the hash that it was written with"
        );
        let bodies = stored.events.iter().map(|event| &event.body);
        self.withholds |= bodies.chain([&stored.record]).flatten().any(pb::Salted::is_withheld);
        if next == 1 {
            self.first_root = bytes::Bytes::copy_from_slice(&stored.root);
        }
        self.at.tree = tree;
        Ok(hashed)
    }
}

impl Iterator for Survey {
    type Item = Hashed;

    fn next(&mut self) -> Option<Hashed> {
        if self.damage.is_some() {
            return None;
        }
        self.read_entry().unwrap_or_else(|error| {
            self.damage = Some(self.placed(error));
            None
        })
    }
}
