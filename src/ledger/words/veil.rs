//! A campaign as it reads without its hidden words. Every call here but [`Veils::over`] blocks.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{masking::Masking, placed::Spot, summaries};
use crate::{
    digest::digest,
    error::{Error, Result, blocking},
    ledger::{
        leash::Leash,
        read::{Projection, Reader, Requests, Snapshots, load},
    },
    pb::{Event, TableDice, command::Kind},
    texts::Texts,
    wording::phrases::refused,
};

const BOOKMARK: &str = "masking";

/// Its projection is made from masked events alone, so nothing that is worked out from it has the words to give away.
pub struct Veil {
    pub shown: Reader,
    /// The same log, as it is stored.
    pub(in crate::ledger) whole: Reader,
    masking: Arc<Masking>,
}

/// A refusal of the rules that read hidden words. Its own message may quote them.
pub fn withheld(error: Error) -> Error {
    let is_a_fault = matches!(
        error.refusal.code(),
        tonic::Code::Unavailable | tonic::Code::DataLoss | tonic::Code::DeadlineExceeded
    );
    let message =
        format!("{}, over words that are redacted; lift the redaction to see why", refused(&error.refusal.reason()));
    if is_a_fault { error } else { Error { message, ..error } }
}

impl Veil {
    fn load(whole: Reader) -> Result<Self> {
        let redactions = whole.projection.redactions.standing.values().flat_map(|row| row.sequence.to_be_bytes());
        let snapshots = whole.snapshots.of_mask(&format!("{:032x}", digest(&[&Vec::from_iter(redactions)])));
        let saved: Option<Masking> = snapshots.bookmark(BOOKMARK, &whole.history, whole.head());
        let mut masking = saved.map_or_else(|| Masking::new(&whole), Ok)?;
        let bookmarked = masking.mask.head;
        masking.catch_up(&whole)?;
        let history = whole.history.masked(Arc::new(masking.mask.clone()));
        let (projection, _) = load::load(&history, &snapshots, whole.head())?;
        let veil = Self::finish(Reader::new(Arc::new(projection), history, snapshots), whole, masking)?;
        if veil.whole.head() - bookmarked >= load::SHORT_STRETCH {
            veil.save_masking();
        }
        Ok(veil)
    }

    /// The same veil, over a longer log with the same redactions.
    fn extended(&self, whole: Reader, snapshots: Snapshots) -> Result<Self> {
        let mut masking = Masking::clone(&self.masking);
        masking.catch_up(&whole)?;
        let history = whole.history.masked(Arc::new(masking.mask.clone()));
        let mut projection = Projection::clone(&self.shown.projection);
        load::catch_up(&mut projection, &mut Requests::default(), &history, &snapshots, whole.head())?;
        Self::finish(Reader::new(Arc::new(projection), history, snapshots), whole, masking)
    }

    /// A summary is told from the game, so it is the last part of the mask to be made. No projection holds one.
    fn finish(mut shown: Reader, whole: Reader, mut masking: Masking) -> Result<Self> {
        let untold = std::mem::take(&mut masking.untold);
        if !untold.is_empty() {
            summaries::retell(&shown, &whole, &untold, &mut masking.mask)?;
            shown.history = whole.history.masked(Arc::new(masking.mask.clone()));
        }
        Ok(Self { shown, whole, masking: Arc::new(masking) })
    }

    fn save_masking(&self) {
        self.shown.set_bookmark(BOOKMARK, Some(&*self.masking));
    }

    /// The veil over a log that goes on with a commit which is only being tried out.
    pub(in crate::ledger) fn over_trial(&self, whole: Reader) -> Result<Self> {
        self.extended(whole, self.shown.snapshots.read_only())
    }

    pub fn on_leash(&self, leash: &Leash) -> Self {
        Self { shown: self.shown.on_leash(leash), whole: self.whole.on_leash(leash), masking: self.masking.clone() }
    }

    /// Masks an event that was read from the whole log.
    pub(in crate::ledger) fn mask(&self, event: &mut Event) {
        self.masking.mask.put_on(event);
    }

    /// Gives a message the ids that are shown today. It must have no words.
    pub(in crate::ledger) fn show_ids(&self, message: &mut impl Texts) {
        self.masking.stand_ins.show(message, Spot::at_the_end(&self.whole.projection.timeline));
    }

    /// Gives a command that was sent, and its dice, the ids that are stored.
    pub(in crate::ledger) fn store_ids(&self, command: &mut Kind, dice: &mut [TableDice]) {
        self.masking.stand_ins.store(command, dice, Spot::at_the_end(&self.whole.projection.timeline));
    }
}

/// The latest veil of one campaign. It is made when it is first needed, so a campaign with no redaction has none.
#[derive(Default)]
pub struct Veils {
    latest: Mutex<Option<Arc<Veil>>>,
    /// Held while one is made, so that it is made once.
    making: Mutex<()>,
    /// Readers wait here, where waiting takes no thread.
    readers: Arc<tokio::sync::Mutex<()>>,
}

impl Veils {
    fn ready(&self, head: u64) -> Option<Arc<Veil>> {
        self.latest.lock().clone().filter(|veil| veil.whole.head() >= head)
    }

    /// The veil at the reader's head or at a later one, or `None` if nothing is hidden.
    pub async fn over(self: &Arc<Self>, whole: &Reader) -> Result<Option<Arc<Veil>>> {
        if whole.projection.redactions.hide_nothing() {
            return Ok(None);
        }
        if let Some(veil) = self.ready(whole.head()) {
            return Ok(Some(veil));
        }
        let turn = self.readers.clone().lock_owned().await;
        let (veils, whole) = (self.clone(), whole.clone());
        blocking(move || veils.make(whole).inspect(|_| drop(turn))).await
    }

    /// As [`Self::over`].
    pub fn make(&self, whole: Reader) -> Result<Option<Arc<Veil>>> {
        let redactions = whole.projection.redactions.clone();
        if redactions.hide_nothing() {
            return Ok(None);
        }
        let _one_at_a_time = self.making.lock();
        if let Some(veil) = self.ready(whole.head()) {
            return Ok(Some(veil));
        }
        let veil = match self.ready(0).filter(|last| last.whole.projection.redactions == redactions) {
            Some(last) => {
                let mut veil = last.extended(whole, last.shown.snapshots.clone())?;
                veil.shown.memos = last.shown.memos.clone();
                veil
            }
            None => Veil::load(whole)?,
        };
        let Reader { projection, snapshots, .. } = &veil.shown;
        if snapshots.is_head_due(projection) {
            snapshots.save_head(projection, Vec::new());
            veil.save_masking();
        }
        let veil = Arc::new(veil);
        *self.latest.lock() = Some(veil.clone());
        Ok(Some(veil))
    }

    pub fn forget(&self) {
        self.latest.lock().take();
    }
}
