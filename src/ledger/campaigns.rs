//! All the campaigns of a store: finding, creating and importing them, and keeping only the busy ones in memory.

use std::{cmp::Reverse, collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use parking_lot::RwLock;
use tokio::sync::{Notify, watch};

use super::{
    Author, Campaign, CampaignWriter, History,
    author::RequestIdentity,
    draft::{Draft, Drafts},
    read::{Projection, Requests, Snapshots},
};
use crate::{
    error::{Result, blocking},
    id::{self, CampaignId},
    metrics::METRICS,
    pb::{self, EntryKind, record::Request},
    proof::Notary,
    refusal, require,
    rulesets::Game,
    store::{Listing, RawEntry, Store},
};

pub const SIGNING_KEYS: &str = "signing-keys";
const IDLE_SECONDS: u64 = 300;
const MAX_LOADED_KIB: u64 = 48 * 1024;
/// So many stay in memory whatever their size.
const MIN_LOADED_CAMPAIGNS: usize = 64;
/// The time between evictions while campaigns are being loaded.
const EVICT_WHEN_BUSY: Duration = Duration::from_millis(50);
const EVICT_WHEN_QUIET: Duration = Duration::from_secs(2);
/// How often a node asks a shared store what the others have written.
const PULSE: Duration = Duration::from_millis(100);
const IMPORT_BATCH_ENTRIES: usize = 256;
const IMPORT_BATCH_BYTES: usize = crate::spool::BATCH_BYTES / 2;

pub struct Ledger {
    pub store: Arc<Store>,
    pub notary: Notary,
    /// The notary's keys as they are stored, for a backup or a move to another store.
    pub signing_keys: String,
    /// Changes whenever a credential may have been revoked, here or on another node.
    pub revocations: watch::Sender<u64>,
    cache_folder: PathBuf,
    campaigns: RwLock<HashMap<String, Arc<Campaign>>>,
    /// Told whenever a campaign is read into memory.
    on_load: Arc<Notify>,
}

fn next_batch(history: &History, from: u64, end: u64) -> Result<Vec<RawEntry>> {
    let mut batch = Vec::new();
    let mut bytes = 0;
    for entry in history.entries(from, end) {
        let raw = entry?.to_raw();
        bytes += raw.bytes.len();
        batch.push(raw);
        if batch.len() >= IMPORT_BATCH_ENTRIES || bytes >= IMPORT_BATCH_BYTES {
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
        Ok(Arc::new(Self {
            store: Arc::new(store),
            notary,
            signing_keys,
            revocations: watch::Sender::new(0),
            cache_folder,
            campaigns: RwLock::default(),
            on_load: Arc::default(),
        }))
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
        let snapshots = Snapshots::in_folder(self.cache_folder.join(id));
        let campaign = Arc::new(Campaign::new(listing, self.store.clone(), snapshots, self.on_load.clone()));
        Ok(self.campaigns.write().entry(id.to_owned()).or_insert(campaign).clone())
    }

    pub async fn create(&self, request: pb::CreateCampaignRequest, author: &Author) -> Result<pb::Campaign> {
        let (game, event) = Game::create(&request)?;
        let identity = RequestIdentity::of(&request.request_id, &request)?;
        let chosen = !request.campaign.is_empty();
        if chosen {
            CampaignId::parse(&request.campaign)?;
        }
        let nothing = History::from_fn(|_, _| Ok(Vec::new()));
        let mut writer = CampaignWriter::new(Projection::new(game), Requests::default(), nothing, Snapshots::default());
        let mut record = author.record(Request::Creation(request.clone()));
        identity.inspect(|identity| identity.put_in(&mut record));
        let draft = Draft { header: author.header(EntryKind::Creation), record, events: vec![event] };
        writer.stage(draft, Drafts::default())?;
        let entries = writer.take_staged().into_batches().collect::<Result<Vec<_>>>()?.concat();
        let created = History::from_fn(move |_, _| Ok(entries.clone()));

        let mut made = id::candidates(&request.name, "campaign");
        loop {
            let id = if chosen { request.campaign.clone() } else { made.next().unwrap_or_default() };
            let campaign = pb::Campaign { id, name: request.name.clone(), rule_set: request.rule_set, sequence: 1 };
            if self.store.find(&campaign.id).await?.is_none() && self.adopt_history(campaign.clone(), &created).await? {
                return Ok(campaign);
            }
            let history = self.history_of(&campaign.id).await?;
            let record = blocking(move || history.entry_at(1)?.record()).await?;
            if record.is_some_and(|record| author.sent(&record, identity)) {
                return Ok(campaign);
            }
            require!(!chosen, IdTaken, "the campaign id {:?} is taken; pick another", campaign.id);
        }
    }

    /// A campaign's stored log, without reading the campaign into memory.
    pub async fn history_of(&self, id: &str) -> Result<History> {
        Ok(self.campaign(id).await?.history())
    }

    /// Copies a whole log in batches, and publishes it with one last key. False if the id is taken.
    pub async fn adopt_history(&self, campaign: pb::Campaign, history: &History) -> Result<bool> {
        let number = self.store.reserve().await?;
        let published = async {
            let mut head = 0;
            let end = campaign.sequence;
            while head < end {
                let history = history.clone();
                let batch = blocking(move || next_batch(&history, head + 1, end)).await?;
                let last = batch.last().map_or(head, |raw| raw.last);
                require!(
                    self.store.append(number, head, batch.into_iter().collect()).await?,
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
            self.known().into_iter().filter_map(|campaign| Some((campaign.usage()?, campaign))).collect();
        loaded.sort_by_key(|(usage, _)| Reverse(usage.last_used));
        let now = pb::now().seconds as u64;
        let mut kept = 0;
        let mut kib = 0;
        for (usage, _) in &loaded {
            kib += usage.kib;
            let is_idle = usage.last_used + idle_seconds <= now;
            let has_no_room = kib > MAX_LOADED_KIB && kept >= MIN_LOADED_CAMPAIGNS;
            if is_idle || has_no_room {
                break;
            }
            kept += 1;
        }
        METRICS.loaded_campaigns.set(kept as i64);
        futures_util::future::join_all(loaded[kept..].iter().map(|(_, campaign)| campaign.unload())).await;
    }

    /// Evicts campaigns, and follows what other nodes write, until it is dropped.
    pub async fn tend(&self) {
        let evicting = async {
            loop {
                let _or_time_is_up = tokio::time::timeout(EVICT_WHEN_QUIET, self.on_load.notified()).await;
                tokio::time::sleep(EVICT_WHEN_BUSY).await;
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
