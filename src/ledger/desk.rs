//! A campaign in memory: its book, its recent requests, and the entries that wait to become durable.

use super::{
    book::Book,
    entry::{Draft, Entry, Versions, damaged},
    history::History,
    requests::Requests,
};
use crate::{
    error::Result,
    limits::REMEMBERED_REQUESTS,
    log::Run,
    pb::{EntryKind, Event, Record},
};

/// The fewest events between two snapshots, and so the most that a past point or a restart replays.
const SNAPSHOT_EVENTS: u64 = 2_048;

pub struct Desk {
    pub book: Book,
    pub history: History,
    requests: Requests,
    /// Sealed and not yet durable, with the request keys that they answer.
    staged: Vec<Run>,
    staged_requests: Vec<(u64, u64)>,
    /// The head when the game, and when the whole book, was last saved.
    game_saved: u64,
    head_saved: u64,
}

fn request_key(record: &Record) -> Option<u64> {
    record.request_key[..].try_into().ok().map(u64::from_be_bytes)
}

impl Desk {
    pub fn empty(history: History) -> Self {
        let (book, requests) = Default::default();
        Self { book, history, requests, staged: Vec::new(), staged_requests: Vec::new(), game_saved: 0, head_saved: 0 }
    }

    /// Reads a campaign up to `head`, from its newest sound snapshot. It blocks.
    pub fn load(history: History, head: u64) -> Result<Self> {
        let (book, requests) = history.cache.head(&history, head).unwrap_or_default();
        let saved = book.head();
        let mut desk = Self { book, requests, game_saved: saved, head_saved: saved, ..Self::empty(history) };
        desk.catch_up(head)?;
        if head - saved >= SNAPSHOT_EVENTS {
            desk.save_head();
        }
        Ok(desk)
    }

    /// Replays the entries after the book's head, and checks them against the roots that they keep. It blocks.
    pub fn catch_up(&mut self, head: u64) -> Result {
        let history = self.history.clone();
        // After an amendment the game is folded anew, but only once it is needed.
        let mut is_stale = false;
        let (mut recent, mut checked) = (std::collections::VecDeque::new(), self.book.head());
        for entry in history.entries(self.book.head() + 1, head) {
            let entry = entry?;
            let (events, kind) = (entry.events()?, entry.header.kind());
            let left_out =
                if kind == EntryKind::Amendment { entry.record()?.unwrap_or_default().left_out } else { Vec::new() };
            self.book.absorb(&entry, &events, &left_out)?;
            is_stale |= kind == EntryKind::Amendment;
            if !is_stale && matches!(kind, EntryKind::Creation | EntryKind::Play) {
                events.iter().for_each(|event| self.book.game.evolve(event));
            }
            let (now, is_end) = (self.book.head(), self.book.head() >= head);
            let saves = self.book.is_between_commits() && history.cache.is_on() && self.is_snapshot_due();
            // A root covers all that came before it, so checking one now and then checks everything.
            if saves || is_end || now - checked >= SNAPSHOT_EVENTS {
                self.check_root(&entry, checked)?;
                checked = now;
            }
            if (saves || is_end) && std::mem::take(&mut is_stale) {
                self.book.game = self.book.fold(&history, now, u64::MAX, true)?;
            }
            if saves {
                self.game_saved = now;
                history.cache.save_game(&self.book);
            }
            // Only the last requests are remembered, so only their records are decoded.
            if entry.stored.record.is_some() && matches!(kind, EntryKind::Play | EntryKind::Note | EntryKind::Amendment)
            {
                recent.push_back((
                    entry.stored.record.map(|record| record.data).unwrap_or_default(),
                    entry.header.opening,
                ));
                recent.drain(..recent.len().saturating_sub(REMEMBERED_REQUESTS));
            }
        }
        if !self.book.is_between_commits() {
            return Err(damaged(self.book.head(), "the log ends in the middle of a command"));
        }
        for (record, opening) in recent {
            let record: Record = prost::Message::decode(record).map_err(|error| damaged(opening, error))?;
            request_key(&record).into_iter().for_each(|key| self.requests.remember(key, opening));
        }
        Ok(())
    }

    /// On a mismatch, finds the first entry that is wrong.
    fn check_root(&self, entry: &Entry, checked: u64) -> Result {
        if entry.has_root(self.book.tree.root()) {
            return Ok(());
        }
        let mut tree = crate::proof::Frontier::default();
        for entry in self.history.entries(1, entry.last()) {
            let entry = entry?;
            entry.leaf_hashes().try_for_each(|leaf| leaf.map(|leaf| _ = tree.push(leaf)))?;
            if !entry.has_root(tree.root()) {
                return Err(damaged(entry.header.first, "its command no longer has the hash that it was written with"));
            }
        }
        Err(damaged(checked + 1, "the log differs from the one that was read before"))
    }

    /// Roughly the KiB that it takes in memory: one for each row of the game, and a little for each request.
    pub fn weight(&self) -> u64 {
        32 + self.book.game.rows() as u64 + self.book.head().min(2 * REMEMBERED_REQUESTS as u64) / 48
    }

    /// Where the answer to an earlier request begins.
    pub fn find_request(&self, key: u64) -> Option<u64> {
        let staged = || self.staged_requests.iter().find(|(staged, _)| *staged == key).map(|(_, opening)| *opening);
        self.requests.find(key).or_else(staged)
    }

    /// Seals one commit, to go out with the next write.
    pub fn stage(&mut self, lead: Draft, versions: Versions) -> Result<Vec<Event>> {
        let (key, opening) = (request_key(&lead.record), self.book.head() + 1);
        let events = self.book.seal(lead, versions, &mut self.staged)?;
        self.staged_requests.extend(key.map(|key| (key, opening)));
        Ok(events)
    }

    pub fn take_staged(&mut self) -> Vec<Run> {
        std::mem::take(&mut self.staged)
    }

    /// What was staged is durable.
    pub fn confirm(&mut self) {
        for (key, opening) in self.staged_requests.drain(..) {
            self.requests.remember(key, opening);
        }
    }

    /// Forgets what was staged since the book was as given.
    pub fn roll_back(&mut self, book: Book) {
        self.book = book;
        self.staged.clear();
        self.staged_requests.clear();
    }

    /// A larger game is saved less often, so that snapshots take room in proportion to the log.
    fn is_snapshot_due(&self) -> bool {
        self.book.head() - self.game_saved >= SNAPSHOT_EVENTS.max(4 * self.book.game.rows() as u64)
    }

    /// The work of saving snapshots, if they are due. It can run beside later commands.
    pub fn snapshot(&mut self) -> Option<impl FnOnce() + Send + use<>> {
        self.is_snapshot_due().then(|| {
            (self.game_saved, self.head_saved) = (self.book.head(), self.book.head());
            let (cache, book, requests) = (self.history.cache.clone(), self.book.clone(), self.requests.to_bytes());
            move || {
                cache.save_game(&book);
                cache.save_head(&book, requests);
            }
        })
    }

    /// Saves the book before it leaves memory. It blocks.
    pub fn save_head(&mut self) {
        // A short tail replays faster than a file is written.
        if self.book.head() - self.head_saved >= 64 {
            self.head_saved = self.book.head();
            self.history.cache.save_head(&self.book, self.requests.to_bytes());
            if self.book.head() / SNAPSHOT_EVENTS > self.game_saved / SNAPSHOT_EVENTS {
                self.history.cache.save_game(&self.book);
            }
        }
    }
}
