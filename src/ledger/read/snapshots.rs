//! Snapshots, as plain files beside the store. Any of them may be missing, stale or damaged, and is then not used.
//!
//! `head` holds a whole [`Projection`] with the recent request ids, and `N.game` the game at sequence N. Both name their
//! full [`Segment`]s, which are kept once in `parts/`. A *bookmark* is how far some long piece of reading got.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use super::{Projection, Requests};
use crate::{ledger::history::History, proof::Hash, rulesets::Game, segmented::Segment};

/// Raise the number when a change to `evolve`, the index or the state's shape makes old snapshots wrong.
const VERSION: &str = concat!("8/", env!("CARGO_PKG_VERSION"));
/// The fewest events between two snapshots, and so the most that a past point or a restart replays.
pub const SNAPSHOT_EVENTS: u64 = 2_048;
/// Fewer events than this replay faster than a file is written.
const SHORT_TAIL: u64 = 64;

/// One campaign's snapshots. With no folder, nothing is kept or found.
#[derive(Clone, Default)]
pub struct Snapshots(Option<Arc<Folder>>);

struct Folder {
    path: PathBuf,
    /// The head when the game was last saved.
    game_saved: AtomicU64,
    /// The head when the whole projection was last saved.
    head_saved: AtomicU64,
}

/// What a snapshot was made by, and of. The root ties it to one log, since salts make every log's different.
#[derive(Serialize, Deserialize)]
struct Stamp {
    version: String,
    sequence: u64,
    root: serde_bytes::ByteArray<32>,
}

impl Snapshots {
    pub fn in_folder(path: PathBuf) -> Self {
        Self(Some(Arc::new(Folder { path, game_saved: 0.into(), head_saved: 0.into() })))
    }

    /// The same snapshots, for a log that goes on otherwise. None is ever due.
    pub fn read_only(&self) -> Self {
        let copy = self.path().map_or_else(Self::default, |path| Self::in_folder(path.into()));
        copy.start_from(u64::MAX);
        copy
    }

    /// Those of the log as it reads through one mask. The snapshots of any other mask are removed.
    pub fn of_mask(&self, name: &str) -> Self {
        let Some(masks) = self.path().map(|path| path.join("masked")) else { return Self::default() };
        for other in fs::read_dir(&masks).into_iter().flatten().flatten().filter(|other| other.file_name() != name) {
            let _only_takes_room = fs::remove_dir_all(other.path());
        }
        Self::in_folder(masks.join(name))
    }

    fn path(&self) -> Option<&Path> {
        self.0.as_ref().map(|folder| folder.path.as_path())
    }

    /// The newest projection that is sound and not past `head`.
    pub fn head(&self, history: &History, head: u64) -> Option<(Projection, Requests)> {
        let (mut projection, requests): (Projection, ByteBuf) = self.load("head", history, head)?;
        self.fill(projection.game.segments())?;
        self.fill(projection.index.segments())?;
        Some((projection, Requests::from_bytes(&requests)))
    }

    /// The latest game that is sound and usable, with its sequence.
    pub fn game(&self, history: &History, usable: impl Fn(u64) -> bool, with_segments: bool) -> Option<(u64, Game)> {
        let names = fs::read_dir(self.path()?).ok()?.filter_map(|file| file.ok()?.file_name().into_string().ok());
        let mut sequences: Vec<u64> = names.filter_map(|name| name.strip_suffix(".game")?.parse().ok()).collect();
        sequences.sort_unstable();
        sequences.into_iter().rev().filter(|sequence| usable(*sequence)).find_map(|sequence| {
            let mut game: Game = self.load(&format!("{sequence}.game"), history, sequence)?;
            if with_segments {
                self.fill(game.segments())?;
            }
            Some((sequence, game))
        })
    }

    /// Counts towards the next snapshots from this head.
    pub fn start_from(&self, head: u64) {
        if let Some(folder) = &self.0 {
            folder.game_saved.store(head, Ordering::Relaxed);
            folder.head_saved.store(head, Ordering::Relaxed);
        }
    }

    /// A larger game is saved less often, so that snapshots take room in proportion to the log.
    pub fn is_due(&self, projection: &Projection) -> bool {
        self.0.as_ref().is_some_and(|folder| is_due(&folder.game_saved, projection))
    }

    /// The same, for the whole projection.
    pub fn is_head_due(&self, projection: &Projection) -> bool {
        self.0.as_ref().is_some_and(|folder| is_due(&folder.head_saved, projection))
    }

    pub fn save_game(&self, projection: &Projection) {
        let Some(folder) = &self.0 else { return };
        folder.game_saved.fetch_max(projection.head(), Ordering::Relaxed);
        let mut copy = projection.game.clone();
        save(&folder.path, &format!("{}.game", projection.head()), projection, &projection.game, copy.segments());
    }

    pub fn save_head(&self, projection: &Projection, requests: Vec<u8>) {
        let Some(folder) = &self.0 else { return };
        folder.head_saved.fetch_max(projection.head(), Ordering::Relaxed);
        let mut copy = projection.clone();
        let segments = [copy.game.segments().to_vec(), copy.index.segments().to_vec()].concat();
        save(&folder.path, "head", projection, &(projection, ByteBuf::from(requests)), &segments);
    }

    /// Saves what is worth saving of a campaign that leaves memory.
    pub fn save_on_unload(&self, projection: &Projection, requests: &Requests) {
        let Some(folder) = &self.0 else { return };
        let head = projection.head();
        if head.saturating_sub(folder.head_saved.load(Ordering::Relaxed)) < SHORT_TAIL {
            return;
        }
        self.save_head(projection, requests.to_bytes());
        if head / SNAPSHOT_EVENTS > folder.game_saved.load(Ordering::Relaxed) / SNAPSHOT_EVENTS {
            self.save_game(projection);
        }
    }

    /// A bookmark, if it is of this log and not past `head`.
    pub fn bookmark<T: DeserializeOwned>(&self, name: &str, history: &History, head: u64) -> Option<T> {
        self.load(&format!("{name}.mark"), history, head)
    }

    /// Keeps a bookmark at the projection's head, or with `None` removes it.
    pub fn set_bookmark(&self, name: &str, projection: &Projection, value: Option<&impl Serialize>) {
        let Some(folder) = self.path() else { return };
        let name = format!("{name}.mark");
        match value {
            Some(value) => save(folder, &name, projection, value, &[]),
            None => drop(fs::remove_file(folder.join(name))),
        }
    }

    fn load<T: DeserializeOwned>(&self, name: &str, history: &History, at_most: u64) -> Option<T> {
        let (stamp, value): (Stamp, T) = rmp_serde::from_slice(&read(&self.path()?.join(name))?).ok()?;
        if stamp.version != VERSION || stamp.sequence > at_most {
            return None;
        }
        history.entry_at(stamp.sequence).ok()?.has_root(Hash(*stamp.root)).then_some(value)
    }

    fn fill(&self, segments: &mut [Segment]) -> Option<()> {
        for segment in segments {
            segment.bytes = read(&part(self.path()?, segment))?.into();
        }
        Some(())
    }
}

fn is_due(saved: &AtomicU64, projection: &Projection) -> bool {
    let unsaved = projection.head().saturating_sub(saved.load(Ordering::Relaxed));
    unsaved >= SNAPSHOT_EVENTS.max(4 * projection.game.rows() as u64)
}

fn save(folder: &Path, name: &str, of: &Projection, value: &impl Serialize, segments: &[Segment]) {
    let write_all = || {
        fs::create_dir_all(folder.join("parts"))?;
        for segment in segments.iter().filter(|segment| !part(folder, segment).exists()) {
            write(&part(folder, segment), &segment.bytes)?;
        }
        let stamp = Stamp { version: VERSION.into(), sequence: of.head(), root: of.tree.root().0.into() };
        write(&folder.join(name), &rmp_serde::to_vec_named(&(stamp, value)).map_err(io::Error::other)?)
    };
    if let Err(error) = write_all() {
        tracing::warn!(%error, "a snapshot was not saved, so the next load will be slower");
    }
}

fn part(folder: &Path, segment: &Segment) -> PathBuf {
    folder.join(format!("parts/{:032x}", segment.digest))
}

/// A snapshot needs no sync: its checksum tells a file that a power cut spoiled.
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
