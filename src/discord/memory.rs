//! What the bot keeps on disk: one JSON file that only its owner can read, since it holds tokens.

use std::{
    collections::{BTreeMap, VecDeque},
    fs::{self, File},
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, ensure};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;
use twilight_gateway::Session;

use crate::files;

/// Format 1 is the same without the latest posts and the identities.
const FORMAT: u32 = 2;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Kept {
    format: u32,
    /// By their ids.
    pub channels: BTreeMap<String, Channel>,
    /// The Gateway's session, and the address to resume it at.
    pub session: Option<(Session, String)>,
    /// When the latest sessions were begun, in seconds since 1970.
    pub identifies: Vec<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Channel {
    pub campaign: String,
    /// The campaign's. Format 1 has none.
    #[serde(default)]
    pub identity: String,
    /// The feed reads with it, and so does anyone who is not linked.
    pub viewer: Key,
    /// By their ids at Discord.
    pub people: BTreeMap<String, Person>,
    pub place: Place,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Key {
    pub token: String,
    pub id: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Person {
    pub key: Key,
    /// The GM has none.
    pub characters: Vec<String>,
}

/// How far the feed has come.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Place {
    /// The last event that was posted.
    pub after: u64,
    /// When the next post was first sent, if Discord may have taken it.
    pub sent_at: Option<i64>,
    /// The last date whose deadlines were looked at.
    pub date: String,
    /// The latest posts of actions, oldest first.
    #[serde(default)]
    pub posts: VecDeque<Post>,
    /// Set from a redaction until the posts from this event on have been looked at again.
    pub retell_from: Option<u64>,
}

/// It has none of the post's words.
#[derive(Clone, Serialize, Deserialize)]
pub struct Post {
    /// The message's id at Discord.
    pub id: String,
    /// The first and last events of its action.
    pub first: u64,
    pub last: u64,
    /// Of its lines, to tell whether they still read the same.
    pub digest: u64,
}

pub struct Memory {
    path: PathBuf,
    kept: Mutex<Arc<Kept>>,
    writing: Mutex<()>,
    /// Told when a channel is bound or unbound.
    pub channels_changed: Notify,
    _lock: File,
}

impl Memory {
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let lock = files::private_dir(folder).and_then(|()| files::open_private(&folder.join("lock")));
        let lock = lock.with_context(|| format!("{} can't be written to", folder.display()))?;
        ensure!(lock.try_lock().is_ok(), "another bot is using {}", folder.display());
        let path = folder.join("bot.json");
        let unreadable = || format!("{} can't be read", path.display());
        let kept = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Kept { format: FORMAT, ..Kept::default() },
            bytes => {
                let json: serde_json::Value =
                    serde_json::from_slice(&bytes.with_context(unreadable)?).with_context(unreadable)?;
                ensure!(
                    json["format"].as_u64().is_some_and(|format| format <= FORMAT.into()),
                    "{} is in format {}; upgrade campaign-ledger",
                    path.display(),
                    json["format"]
                );
                Kept { format: FORMAT, ..serde_json::from_value(json).with_context(unreadable)? }
            }
        };
        let kept = Mutex::new(Arc::new(kept));
        Ok(Self { path, kept, writing: Mutex::default(), channels_changed: Notify::new(), _lock: lock })
    }

    pub fn now(&self) -> Arc<Kept> {
        self.kept.lock().clone()
    }

    /// The change is seen only once it is on disk.
    pub fn change(&self, change: impl FnOnce(&mut Kept)) -> anyhow::Result<()> {
        tokio::task::block_in_place(|| {
            let _one_at_a_time = self.writing.lock();
            let mut kept = Kept::clone(&self.now());
            change(&mut kept);
            let written = files::write_private(&self.path, &serde_json::to_vec_pretty(&kept)?);
            written.with_context(|| format!("{} can't be written", self.path.display()))?;
            *self.kept.lock() = Arc::new(kept);
            Ok(())
        })
    }

    /// Nothing changes if the channel is no longer bound.
    pub fn change_channel(&self, id: &str, change: impl FnOnce(&mut Channel)) -> anyhow::Result<()> {
        self.change(|kept| kept.channels.get_mut(id).map_or((), change))
    }
}
