//! Running commands, replaying, amending and watching. The log is the only truth; all else here is derived from it.

mod amend;
mod book;
mod cache;
mod campaign;
mod desk;
mod docket;
mod entry;
mod history;
mod index;
mod order;
mod reader;
mod requests;
#[cfg(test)]
mod tests;
mod timeline;

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

pub use amend::{Purpose, RETOLD_EVENTS, Replay};
pub use campaign::Campaign;
pub use desk::Desk;
pub use entry::{Entry, ROOT_BYTES};
pub use history::History;
pub use index::{Key, Probe};
pub use order::{Author, Decided, Order};
use parking_lot::RwLock;
pub use reader::Reader;
pub use timeline::Timeline;
use tokio::sync::{Notify, watch};

use self::{
    cache::Cache,
    entry::{Draft, Versions},
};
use crate::{
    error::{Result, blocking},
    id::{self, CampaignId},
    log::{Listing, Run, Store},
    metrics::METRICS,
    pb::{self, EntryKind, record::Request},
    proof::Notary,
    refusal, require, rules,
};

pub const SIGNING_KEYS: &str = "signing-keys";
const IDLE_SECONDS: u64 = 300;
/// The weight of the campaigns that may stay in memory, and how many stay whatever they weigh.
const ROOM: (u64, usize) = (48 << 10, 64);
/// The time between evictions while campaigns are being loaded, and while none is.
const EVICT_EVERY: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(2));
/// How often a node asks a shared store what the others have written.
const PULSE: Duration = Duration::from_millis(100);
/// An import is written in batches of this many entries, or about this many bytes.
const IMPORT_BATCH: (usize, usize) = (256, 1 << 20);

pub struct Ledger {
    pub store: Arc<Store>,
    pub notary: Notary,
    /// The notary's keys as they are stored, for a backup or a move to another store.
    pub signing_keys: String,
    /// Changes whenever a credential may have been revoked, here or on another node.
    pub revocations: watch::Sender<u64>,
    cache_folder: PathBuf,
    campaigns: RwLock<HashMap<String, Arc<Campaign>>>,
    loaded: Arc<Notify>,
}

fn next_batch(history: &History, from: u64, end: u64) -> Result<Vec<Run>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    for entry in history.entries(from, end) {
        let run = entry?.to_run();
        bytes += run.bytes.len();
        batch.push(run);
        if batch.len() >= IMPORT_BATCH.0 || bytes >= IMPORT_BATCH.1 {
            break;
        }
    }
    Ok(batch)
}

impl Ledger {
    /// It reads no campaign.
    pub async fn open(store: Store, cache_folder: PathBuf) -> Result<Arc<Self>> {
        let signing_keys = store.setting(SIGNING_KEYS, Notary::new_keys()).await?;
        let notary = Notary::from_keys(&signing_keys)?;
        let (store, revocations) = (Arc::new(store), watch::Sender::new(0));
        let (campaigns, loaded) = Default::default();
        Ok(Arc::new(Self { store, notary, signing_keys, revocations, cache_folder, campaigns, loaded }))
    }

    pub async fn campaign(&self, id: &str) -> Result<Arc<Campaign>> {
        if let Some(campaign) = self.campaigns.read().get(id) {
            return Ok(campaign.clone());
        }
        CampaignId::parse(id)?;
        let listing = self.store.find(id).await?;
        let listing = listing.ok_or_else(|| {
            refusal!(UnknownCampaign, "there is no campaign {id:?}; list the campaigns to see their ids")
        })?;
        let history = History::stored(self.store.clone(), listing.number, Cache::in_folder(self.cache_folder.join(id)));
        let campaign = Arc::new(Campaign::new(listing, self.store.clone(), history, self.loaded.clone()));
        Ok(self.campaigns.write().entry(id.to_owned()).or_insert(campaign).clone())
    }

    pub async fn create(&self, request: pb::CreateCampaignRequest, author: &Author) -> Result<pb::Campaign> {
        let (event, identity) = (rules::creation(&request)?, order::identity(&request.request_id, &request)?);
        let chosen = !request.campaign.is_empty();
        if chosen {
            CampaignId::parse(&request.campaign)?;
        }
        let mut desk = Desk::empty(History::from_runs(|_, _| Ok(Vec::new())));
        desk.book.game.evolve(&event);
        let record = author.record(Request::Creation(request.clone()), identity);
        let draft = Draft { header: author.header(EntryKind::Creation), record, events: vec![event] };
        desk.stage(draft, Versions::default())?;
        let runs = desk.take_staged();
        let created = History::from_runs(move |_, _| Ok(runs.clone()));

        let mut made = id::candidates(&request.name, "campaign");
        loop {
            let id = if chosen { request.campaign.clone() } else { made.next().unwrap_or_default() };
            let campaign = pb::Campaign { id, name: request.name.clone(), rule_set: request.rule_set, sequence: 1 };
            if self.store.find(&campaign.id).await?.is_none() && self.adopt_history(campaign.clone(), &created).await? {
                return Ok(campaign);
            }
            let history = self.history_of(&campaign.id).await?;
            if blocking(move || history.entry_at(1)?.record())
                .await?
                .is_some_and(|record| author.sent(&record, identity))
            {
                return Ok(campaign);
            }
            require!(!chosen, IdTaken, "the campaign id {:?} is taken; pick another", campaign.id);
        }
    }

    /// A campaign's stored log, without reading the campaign into memory.
    pub async fn history_of(&self, id: &str) -> Result<History> {
        Ok(self.campaign(id).await?.stored_history())
    }

    /// Copies a whole log in batches, and publishes it with one last key. False if the id is taken.
    pub async fn adopt_history(&self, campaign: pb::Campaign, history: &History) -> Result<bool> {
        let number = self.store.reserve().await?;
        let published = async {
            let (mut head, end) = (0, campaign.sequence);
            while head < end {
                let history = history.clone();
                let batch = blocking(move || next_batch(&history, head + 1, end)).await?;
                let last = batch.last().map_or(head, |run| run.last);
                require!(
                    self.store.append(number, head, batch).await?,
                    StoreUnavailable,
                    "the store lost its place; try again"
                );
                head = last;
            }
            self.store.publish(number, campaign).await
        };
        let published = published.await;
        if published != Ok(true) {
            let _only_takes_room = self.store.discard(number).await;
        }
        published
    }

    pub async fn list(&self) -> Result<Vec<pb::Campaign>> {
        Ok(self.store.list().await?.into_iter().map(|Listing { campaign, .. }| campaign).collect())
    }

    fn known(&self) -> Vec<Arc<Campaign>> {
        self.campaigns.read().values().cloned().collect()
    }

    /// Takes idle campaigns out of memory, and the least recently used ones that there is no room for.
    pub async fn evict(&self, idle_seconds: u64) {
        let mut loaded: Vec<_> =
            self.known().into_iter().filter_map(|campaign| Some((campaign.loaded_since()?, campaign))).collect();
        loaded.sort_by_key(|(used, _)| std::cmp::Reverse(*used));
        let now = pb::now().seconds as u64;
        let (mut kept, mut weight) = (0, 0);
        for (used, campaign) in &loaded {
            weight += campaign.weight();
            if used + idle_seconds <= now || (weight > ROOM.0 && kept >= ROOM.1) {
                break;
            }
            kept += 1;
        }
        METRICS.loaded_campaigns.set(kept as i64);
        futures_util::future::join_all(loaded[kept..].iter().map(|(_, campaign)| campaign.unload())).await;
    }

    /// Keeps house until it is dropped.
    pub async fn tend(&self) {
        let evicting = async {
            loop {
                let _or_time_is_up = tokio::time::timeout(EVICT_EVERY.1, self.loaded.notified()).await;
                tokio::time::sleep(EVICT_EVERY.0).await;
                self.evict(IDLE_SECONDS).await;
            }
        };
        tokio::join!(evicting, self.follow_other_nodes());
    }

    async fn follow_other_nodes(&self) {
        let Store::Postgres(store) = &*self.store else { return };
        let mut revoked = 0;
        loop {
            tokio::time::sleep(PULSE).await;
            let watched: HashMap<u64, _> =
                self.known().into_iter().filter(|c| c.is_watched()).map(|c| (c.listing.number, c)).collect();
            if watched.is_empty() && self.revocations.receiver_count() == 0 {
                continue;
            }
            let Ok((heads, count)) = store.pulse(&Vec::from_iter(watched.keys().copied())).await else { continue };
            if std::mem::replace(&mut revoked, count) != count {
                self.revocations.send_modify(|changes| *changes += 1);
            }
            for (number, head) in heads {
                watched.get(&number).inspect(|campaign| campaign.announce(head));
            }
        }
    }

    /// Waits for the commands under way, saves snapshots, and closes the store.
    pub async fn close(&self) {
        for campaign in self.known() {
            campaign.unload().await;
        }
        self.store.close().await;
    }
}
