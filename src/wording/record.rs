//! The stories of the events about the record itself: disputes, amendments, undos and unsealings.

use super::{
    Telling,
    phrases::{self, quoting},
};
use crate::pb::{AmendmentKind, RecordEvent, event::Body};

pub fn tell(t: &Telling, event: RecordEvent) -> Option<String> {
    Some(match event {
        RecordEvent::DisputeOpened(e) => format!("{} disputes #{}{}", t.event.actor, e.sequence, quoting(&e.claim)),
        RecordEvent::DisputeResolved(e) => {
            let outcome = if e.amended { "is amended" } else { "stands" };
            format!("The GM rules that the record {outcome}{}", quoting(&e.ruling))
        }
        RecordEvent::HistoryAmended(e) => {
            let does = match e.kind() {
                AmendmentKind::Replace => "replaces",
                AmendmentKind::CorrectDice => "corrects the dice of",
                AmendmentKind::Reroll => "allows a reroll of",
                AmendmentKind::Insert => "enters a forgotten command before",
                AmendmentKind::Restore => "restores",
                AmendmentKind::Waive => "waives the check of",
                AmendmentKind::Void | AmendmentKind::Unspecified => "undoes",
            };
            let detailed = if let Some(Body::AmendmentDetailed(detailed)) = t.companion {
                detailed.amendment.as_ref()
            } else {
                None
            };
            let reason = detailed.map_or(&e.reason, |amendment| &amendment.reason);
            format!("The GM {does} #{}{}", e.sequence, quoting(reason))
        }
        RecordEvent::AmendmentDetailed(e) => {
            let note = e.amendment.as_ref().map(|amendment| &amendment.gm_note).filter(|note| !note.is_empty())?;
            format!("The GM's own note{}", quoting(note))
        }
        // Whoever may read why it was dropped gets that story instead.
        RecordEvent::DropAnnounced(_) if matches!(t.companion, Some(Body::CommandDropped(_))) => return None,
        RecordEvent::DropAnnounced(e) => format!("#{} no longer happened. It was: {}", e.sequence, e.summary),
        RecordEvent::CommandDropped(e) => phrases::dropped(e),
        RecordEvent::ActionTakenBack(e) => rewound(t, "Undone", e.sequence, &e.summary, &e.reason),
        RecordEvent::ActionReturned(e) => rewound(t, "Redone", e.sequence, &e.summary, &e.reason),
        RecordEvent::DisputeReopened(_) => "The dispute is open again.".into(),
        RecordEvent::RerollDiscarded(e) => {
            format!("The reroll shows {}, so the {} stands.", t.event.rolls.first()?.face, e.kept_face)
        }
        RecordEvent::EventUnsealed(e) => format!("The GM shows the table #{}{}", e.sequence, quoting(&e.reason)),
        RecordEvent::EventRedacted(e) if e.lifted => {
            format!("The GM shows the words of #{} again{}", e.sequence, quoting(&e.reason))
        }
        RecordEvent::EventRedacted(e) => format!("The GM redacts the words of #{}{}", e.sequence, quoting(&e.reason)),
        RecordEvent::RedactionDetailed(_) => {
            "The server's store, its backups, the GM's full archive and any file saved before now still hold them."
                .into()
        }
        RecordEvent::HistoryRestored(e) => {
            let how = if e.is_failover {
                "The database failed over to a copy that was behind"
            } else {
                "The campaign was restored"
            };
            match (e.kept, e.acknowledged) {
                (0, _) => format!("{how}, and some events are lost."),
                (kept, 0) => format!("{how} as of #{kept}. Anything later is lost."),
                (kept, last) => format!(
                    "{how}. After #{kept} it had {} more, now lost.",
                    phrases::count(last.saturating_sub(kept) as i64, "event")
                ),
            }
        }
        // The first event of the action tells these.
        RecordEvent::ActionDetailed(_) | RecordEvent::CommandVoided(_) => return None,
    })
}

/// `Undone (#21, “wrong NPC”): Ama keeps in touch with Mira.`
fn rewound(t: &Telling, verb: &str, sequence: u64, summary: &str, reason: &str) -> String {
    let (summary, reason) = match t.companion {
        Some(Body::ActionDetailed(whole)) => (&*whole.summary, &*whole.reason),
        _ => (summary, reason),
    };
    let summary = if summary.is_empty() { "something behind the GM's screen." } else { summary };
    let why = if reason.trim().is_empty() { String::new() } else { format!(", “{}”", reason.trim()) };
    format!("{verb} (#{sequence}{why}): {summary}")
}
