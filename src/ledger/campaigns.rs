//! All the campaigns of a store: finding and creating them, and keeping only the busy ones in memory.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    path::PathBuf,
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use parking_lot::{Mutex, RwLock};
use tokio::sync::{Notify, watch};

use super::{
    Author, Campaign, CampaignWriter, History, Lost,
    author::RequestIdentity,
    draft::{Draft, Drafts},
    read::{Projection, Requests, Snapshots},
};
use crate::{
    error::{Refusal, Result, blocking},
    id::{self, CampaignId},
    identity,
    metrics::METRICS,
    pb::{self, EntryKind, record::Request},
    proof::Notary,
    refusal, require,
    rulesets::Game,
    store::{Listing, Store},
};

pub const SIGNING_KEYS: &str = "signing-keys";
const IDLE_SECONDS: u64 = 300;
/// By [`Campaign::usage`], which leaves out what the allocator holds on to.
const MAX_LOADED_KIB: u64 = 32 * 1024;
/// So many stay in memory whatever their size.
const MIN_LOADED_CAMPAIGNS: usize = 64;
/// The time between evictions while campaigns are being loaded. Thousands can be loaded in a second.
const EVICT_WHEN_BUSY: Duration = Duration::from_millis(2);
const EVICT_WHEN_QUIET: Duration = Duration::from_secs(2);

pub struct Ledger {
    pub store: Arc<Store>,
    pub notary: Notary,
    /// The notary's keys as they are stored, for a backup or a move to another store.
    pub signing_keys: String,
    /// Changes whenever a credential may have been revoked, here or on another node.
    pub revocations: watch::Sender<u64>,
    /// What the database has lost, until the backups have kept it.
    pub lost: Mutex<Vec<Lost>>,
    pub on_loss: Notify,
    /// A shared store's own count, as it was last seen.
    pub(super) stored_revocations: AtomicU64,
    pub(super) starting_over: tokio::sync::Mutex<()>,
    pub(super) cache_folder: PathBuf,
    /// The identities of the campaigns that this node knows to be deleted.
    pub(super) deleted: Mutex<HashSet<String>>,
    pub(super) campaigns: RwLock<HashMap<String, Arc<Campaign>>>,
    /// Told whenever a campaign is read into memory.
    on_load: Arc<Notify>,
}

impl Ledger {
    /// It reads no campaign.
    pub async fn open(store: Store, cache_folder: PathBuf) -> Result<Arc<Self>> {
        let signing_keys = store.setting(SIGNING_KEYS, Notary::new_keys()).await?;
        let notary = Notary::from_keys(&signing_keys)?;
        Ok(Arc::new(Self {
            deleted: Mutex::default(),
            lost: Mutex::default(),
            on_loss: Notify::new(),
            stored_revocations: 0.into(),
            starting_over: Default::default(),
            store: Arc::new(store),
            notary,
            signing_keys,
            revocations: watch::Sender::new(0),
            cache_folder,
            campaigns: RwLock::default(),
            on_load: Arc::default(),
        }))
    }

    /// A campaign that has heard of all that was acknowledged before this call.
    pub async fn campaign(&self, id: &str) -> Result<Arc<Campaign>> {
        let campaign = self.known_or_found(id).await?;
        match &*self.store {
            Store::Embedded(_) => Ok(campaign),
            Store::Postgres(store) => Box::pin(self.current(store, campaign)).await,
        }
    }

    pub(super) fn open_campaign(&self, listing: Listing) -> Arc<Campaign> {
        let snapshots = Snapshots::in_folder(self.cache_folder.join(&listing.campaign.identity));
        Arc::new(Campaign::new(listing, self.store.clone(), snapshots, self.on_load.clone()))
    }

    pub(super) async fn known_or_found(&self, id: &str) -> Result<Arc<Campaign>> {
        if let Some(campaign) = self.campaigns.read().get(id) {
            return Ok(campaign.clone());
        }
        CampaignId::parse(id)?;
        loop {
            let deletions = self.deleted.lock().len();
            let listing = self.find(id).await?.ok_or_else(|| {
                refusal!(UnknownCampaign, "there is no campaign {id:?}; list the campaigns to see their ids")
            })?;
            let found = self.open_campaign(listing);
            let mut campaigns = self.campaigns.write();
            // It may have been deleted since it was found.
            if self.deleted.lock().len() == deletions {
                return Ok(campaigns.entry(id.to_owned()).or_insert(found).clone());
            }
        }
    }

    pub async fn create(&self, request: pb::CreateCampaignRequest, author: &Author) -> Result<pb::Campaign> {
        let (game, event) = Game::create(&request)?;
        let sent = RequestIdentity::of(&request.request_id, &request)?;
        let chosen = !request.campaign.is_empty();
        if chosen {
            CampaignId::parse(&request.campaign)?;
        }
        let nothing = History::from_fn(|_, _| Ok(Vec::new()));
        let mut writer = CampaignWriter::new(Projection::new(game), Requests::default(), nothing, Snapshots::default());
        let mut record = author.record(Request::Creation(request.clone().into()));
        sent.inspect(|sent| sent.put_in(&mut record));
        let draft = Draft { header: author.header(EntryKind::Creation), record, events: [event].into_iter().collect() };
        writer.stage(draft, Drafts::default())?;
        let entries = writer.take_staged().into_batches().collect::<Result<Vec<_>>>()?.concat();
        let created = History::of(entries);
        let identity = identity::draw(&created.first_root()?);

        let mut made = id::candidates(&request.name, "campaign");
        loop {
            let id = if chosen { request.campaign.clone() } else { made.next().unwrap_or_default() };
            let campaign = pb::Campaign {
                id,
                name: request.name.clone(),
                rule_set: request.rule_set,
                sequence: 1,
                shelved: false,
                identity: identity.clone(),
            };
            if self.store.find(&campaign.id).await?.is_none()
                && self.adopt_history(campaign.clone(), &created, None).await?
            {
                return Ok(campaign);
            }
            let stored = self.campaign(&campaign.id).await?;
            let history = stored.history();
            let record = blocking(move || history.entry_at(1)?.record()).await?;
            if record.is_some_and(|record| author.sent(&record, sent)) {
                return Ok(pb::Campaign { identity: stored.listing.campaign.identity.clone(), ..campaign });
            }
            require!(!chosen, IdTaken, "the campaign id {:?} is taken; pick another", campaign.id);
        }
    }

    /// A campaign's stored log, without reading the campaign into memory.
    pub async fn history_of(&self, id: &str) -> Result<History> {
        Ok(self.campaign(id).await?.history())
    }

    pub async fn list(&self) -> Result<Vec<pb::Campaign>> {
        let mut campaigns = Vec::new();
        for listing in self.store.list().await? {
            campaigns.push(self.identified(listing).await?.campaign);
        }
        Ok(campaigns)
    }

    pub async fn find(&self, id: &str) -> Result<Option<Listing>> {
        match self.store.find(id).await? {
            Some(listing) => self.identified(listing).await.map(Some),
            None => Ok(None),
        }
    }

    /// Gives a campaign that was stored without an identity its own, once.
    async fn identified(&self, mut listing: Listing) -> Result<Listing> {
        if !listing.campaign.identity.is_empty() {
            return Ok(listing);
        }
        let history = History::stored(self.store.clone(), listing.number);
        let old_snapshots = self.cache_folder.join(&listing.campaign.id);
        let first_root = blocking(move || {
            let _there_may_be_none = std::fs::remove_dir_all(old_snapshots);
            history.first_root()
        });
        match first_root.await {
            Ok(root) => {
                listing.campaign.identity = identity::derive(&root, &listing.campaign.id);
                let _it_can_be_derived_again = self.store.relist(listing.number, listing.campaign.clone()).await;
            }
            // It must still be listed, so that its damage can be found.
            Err(error) if error.refusal == Refusal::StoreDamaged => {
                listing.campaign.identity = identity::derive(&[], &listing.campaign.id)
            }
            Err(error) => return Err(error),
        }
        Ok(listing)
    }

    /// Waits for the writes to a campaign whose senders' leave was last looked at before now.
    pub async fn wait_for_commits(&self, id: &str) {
        let known = self.campaigns.read().get(id).cloned();
        if let Some(campaign) = known {
            campaign.wait_for_commits().await;
        }
    }

    pub(super) fn known(&self) -> Vec<Arc<Campaign>> {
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
        // Waiting for a long amendment would let every other campaign stay in memory meanwhile.
        let leaving = loaded[kept..].iter().map(|(_, campaign)| campaign).filter(|campaign| !campaign.is_writing());
        futures_util::future::join_all(leaving.map(|campaign| campaign.unload())).await;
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
        match &*self.store {
            Store::Embedded(_) => evicting.await,
            Store::Postgres(store) => drop(tokio::join!(evicting, self.follow(store))),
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
