//! The stories of the events about the record itself: disputes, amendments and unsealings.

use super::{
    Telling,
    phrases::{plain, quoting},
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
        RecordEvent::CommandDropped(e) => {
            let command = plain(format_args!("{}", e.command));
            format!("#{} ({command}) is dropped: {}.", e.sequence, e.message.trim_end_matches('.'))
        }
        RecordEvent::RerollDiscarded(e) => {
            format!("The reroll shows {}, so the {} stands.", t.event.rolls.first()?.face, e.kept_face)
        }
        RecordEvent::EventUnsealed(e) => format!("The GM shows the table #{}{}", e.sequence, quoting(&e.reason)),
        // The amendment's own event tells these.
        RecordEvent::AmendmentDetailed(_) | RecordEvent::CommandVoided(_) => return None,
    })
}
