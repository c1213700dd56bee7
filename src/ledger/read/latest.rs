//! Finding what was done last, by reading the log from its end. Every call here blocks.

use std::{cmp::Reverse, ops::ControlFlow};

use super::{Projection, Reader, actions::can_be_undone, timeline::Amended};
use crate::{error::Result, ledger::entry::Entry, pb::EntryKind, proof::BLOCK};

/// The last game command that stands, and the voided one after it that was voided last.
#[derive(Default)]
pub struct LastCommands {
    pub standing: Option<u64>,
    pub voided: Option<u64>,
}

impl Reader {
    /// The first entry of the latest action that stands.
    pub fn latest_action(&self) -> Result<Option<Entry>> {
        let projection = &self.projection;
        let may_stand = |amended: &Amended| !amended.is_rewind() && !projection.actions.is_taken_back(amended.opening);
        let found = self.walk_back(
            may_stand,
            |_| (),
            |entry| {
                let header = &entry.header;
                let action = header.action_sequence();
                if projection.actions.is_taken_back(action) {
                    return Ok(ControlFlow::Continue(action));
                }
                // A revert may have dropped every command of an action.
                let stands = header.kind() != EntryKind::Play || projection.timeline.stands(header.opening);
                let is_found = stands && can_be_undone(header, &entry.events()?);
                Ok(if is_found { ControlFlow::Break(action) } else { ControlFlow::Continue(header.opening) })
            },
        )?;
        found.map(|action| self.history.entry_at(action)).transpose()
    }

    pub fn last_commands(&self) -> Result<LastCommands> {
        let timeline = &self.projection.timeline;
        // Its version's place in the log, and the slot.
        let mut voided = None;
        let mut undone = None;
        let standing = self.walk_back(
            |_| false,
            |undo| undone = undone.max(Some((undo.commit_end, Reverse(undo.takes_back)))),
            |entry| {
                let opening = entry.header.opening;
                if entry.header.kind() != EntryKind::Play {
                    return Ok(ControlFlow::Continue(opening));
                }
                for slot in timeline.inserted_before(opening).into_iter().chain([opening]).rev() {
                    let Some(gone) = timeline.version(slot, self.head()).filter(|version| !version.stands()) else {
                        return Ok(ControlFlow::Break(slot));
                    };
                    if gone.kind == EntryKind::Voided {
                        voided = voided.max(Some((gone.commit_end, Reverse(slot))));
                    }
                }
                Ok(ControlFlow::Continue(opening))
            },
        )?;
        Ok(LastCommands { standing, voided: voided.max(undone).map(|(_, Reverse(slot))| slot) })
    }

    /// Visits the first entry of each command, newest first, but no version that an amendment wrote, and no amendment
    /// that is not wanted.
    ///
    /// Nothing stands between an undo and the play that it took back, so that stretch goes to `passed_over`, unread.
    ///
    /// `visit` either finds what it wants, or gives the event before which to go on.
    fn walk_back<T>(
        &self,
        is_wanted: impl Fn(&Amended) -> bool,
        mut passed_over: impl FnMut(&Amended),
        mut visit: impl FnMut(&Entry) -> Result<ControlFlow<T, u64>>,
    ) -> Result<Option<T>> {
        let mut before = self.head() + 1;
        let mut read: Vec<Entry> = Vec::new();
        // Reads start small and grow, since the last command is nearly always the one.
        let mut stride = 2;
        // A later amendment or revert may have brought some of that play back.
        let mut was_amended_since = false;
        let Projection { timeline, actions, .. } = &*self.projection;
        while before > 1 {
            let amendment = timeline.amendment_holding(before - 1);
            if let Some(standing) =
                amendment.filter(|amended| !amended.is_redo && !actions.is_taken_back(amended.opening))
            {
                let undoes_play = standing.takes_back != 0 && timeline.amendment_holding(standing.takes_back).is_none();
                was_amended_since |= !undoes_play;
                if !was_amended_since {
                    passed_over(&standing);
                    before = standing.takes_back;
                    continue;
                }
            }
            if let Some(unwanted) = amendment.filter(|amendment| !is_wanted(amendment)) {
                before = unwanted.opening;
                continue;
            }
            let wanted = amendment.map_or(before - 1, |amendment| amendment.opening);
            read.retain(|entry| entry.header.first <= wanted);
            if read.is_empty() {
                read = self.history.entries(wanted.saturating_sub(stride).max(1), wanted).collect::<Result<_>>()?;
                stride = BLOCK.min(stride * 4);
            }
            let Some(entry) = read.pop() else { break };
            if entry.header.first != entry.header.opening {
                before = entry.header.opening + 1;
                continue;
            }
            match visit(&entry)? {
                ControlFlow::Break(found) => return Ok(Some(found)),
                ControlFlow::Continue(next) => before = next,
            }
        }
        Ok(None)
    }
}
