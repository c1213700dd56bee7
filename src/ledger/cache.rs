//! Snapshots, as plain files beside the store. Any of them may be missing, stale or damaged, and is then not used.
//!
//! `head` holds a whole [`Book`] with the recent request ids, and `N.game` the game at sequence N. Both name their
//! full [`Segment`]s, which are kept once in `parts/`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use super::{book::Book, history::History, requests::Requests};
use crate::{proof::Hash, rules::Game, shelf::Segment};

/// Raise the number when a change to `evolve`, the index or the state's shape makes old snapshots wrong.
const VERSION: &str = concat!("1/", env!("CARGO_PKG_VERSION"));

#[derive(Clone)]
pub struct Cache(Option<Arc<Path>>);

/// What a snapshot was made by, and of. The root ties it to one log, since salts make every log's different.
#[derive(Serialize, Deserialize)]
struct Stamp {
    version: String,
    sequence: u64,
    root: serde_bytes::ByteArray<32>,
}

fn game_segments(game: &mut Game) -> &mut [Segment] {
    &mut game.table.trust.retired.segments
}

impl Cache {
    pub fn none() -> Self {
        Self(None)
    }

    pub fn in_folder(folder: PathBuf) -> Self {
        Self(Some(folder.into()))
    }

    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// The newest book that is sound and not past `head`.
    pub fn head(&self, history: &History, head: u64) -> Option<(Book, Requests)> {
        let (mut book, requests): (Book, ByteBuf) = self.load("head", history, head)?;
        self.fill(game_segments(&mut book.game))?;
        self.fill(book.index.segments())?;
        Some((book, Requests::from_bytes(&requests)))
    }

    /// The latest game that is sound and usable, with its sequence.
    pub fn game(&self, history: &History, usable: impl Fn(u64) -> bool, with_segments: bool) -> Option<(u64, Game)> {
        let names = fs::read_dir(self.0.as_ref()?).ok()?.filter_map(|file| file.ok()?.file_name().into_string().ok());
        let mut sequences: Vec<u64> = names.filter_map(|name| name.strip_suffix(".game")?.parse().ok()).collect();
        sequences.sort_unstable();
        sequences.into_iter().rev().filter(|sequence| usable(*sequence)).find_map(|sequence| {
            let mut game: Game = self.load(&format!("{sequence}.game"), history, sequence)?;
            if with_segments {
                self.fill(game_segments(&mut game))?;
            }
            Some((sequence, game))
        })
    }

    pub fn save_game(&self, book: &Book) {
        let mut game = book.game.clone();
        self.save(&format!("{}.game", book.head()), book, &book.game, game_segments(&mut game));
    }

    pub fn save_head(&self, book: &Book, requests: Vec<u8>) {
        let mut copy = book.clone();
        let segments = [game_segments(&mut copy.game).to_vec(), copy.index.segments().to_vec()].concat();
        self.save("head", book, &(book, ByteBuf::from(requests)), &segments);
    }

    fn save(&self, name: &str, book: &Book, value: &impl Serialize, segments: &[Segment]) {
        let Some(folder) = &self.0 else { return };
        let saved = (|| {
            fs::create_dir_all(folder.join("parts"))?;
            for segment in segments.iter().filter(|segment| !part(folder, segment).exists()) {
                write(&part(folder, segment), &segment.bytes)?;
            }
            let stamp = Stamp { version: VERSION.into(), sequence: book.head(), root: book.tree.root().0.into() };
            write(&folder.join(name), &rmp_serde::to_vec_named(&(stamp, value)).map_err(io::Error::other)?)
        })();
        if let Err(error) = saved {
            tracing::warn!(%error, "a snapshot was not saved, so the next load will be slower");
        }
    }

    fn load<T: DeserializeOwned>(&self, name: &str, history: &History, at_most: u64) -> Option<T> {
        let (stamp, value): (Stamp, T) = rmp_serde::from_slice(&read(&self.0.as_ref()?.join(name))?).ok()?;
        let entry = (stamp.version == VERSION && stamp.sequence <= at_most)
            .then(|| history.entry_at(stamp.sequence).ok())??;
        entry.has_root(Hash(*stamp.root)).then_some(value)
    }

    fn fill(&self, segments: &mut [Segment]) -> Option<()> {
        for segment in segments {
            segment.bytes = read(&part(self.0.as_ref()?, segment))?.into();
        }
        Some(())
    }
}

fn part(folder: &Path, segment: &Segment) -> PathBuf {
    folder.join(format!("parts/{:032x}", segment.digest))
}

/// A cache needs no sync: its checksum tells a file that a power cut spoiled.
fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(crate::files::folder_of(path))?;
    file.write_all(bytes)?;
    file.write_all(&crc32fast::hash(bytes).to_le_bytes())?;
    Ok(file.persist(path).map(drop)?)
}

/// Removes a damaged file, so that it is written again.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = fs::read(path).ok()?;
    if bytes.split_last_chunk().is_none_or(|(body, sum)| crc32fast::hash(body) != u32::from_le_bytes(*sum)) {
        tracing::warn!(path = %path.display(), "a snapshot is damaged, and will be rebuilt");
        let _gone_already = fs::remove_file(path);
        return None;
    }
    bytes.truncate(bytes.len() - 4);
    Some(bytes)
}
