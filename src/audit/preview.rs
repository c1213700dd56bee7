//! What an amendment would do, and what undo and redo would name.

use super::{
    diff,
    story::{self, words::plain},
};
use crate::{
    access::{Cast, View},
    error::Result,
    ledger::{Author, Purpose, RETOLD_EVENTS, Replay},
    pb::{self, Event},
};

/// A long command is told by its first sentences.
const MOST_SENTENCES: usize = 12;

fn brief(cast: Cast, events: &[Event]) -> Vec<String> {
    let mut sentences = story::sentences(cast, &events[..events.len().min(RETOLD_EVENTS)]);
    if sentences.len() > MOST_SENTENCES {
        sentences.truncate(MOST_SENTENCES);
        sentences.push("…".into());
    }
    sentences
}

pub fn amendment(view: &View, amendment: &pb::Amendment, author: &Author) -> Result<pb::PreviewAmendmentResponse> {
    let (reader, head) = (view.as_gm()?, view.head());
    let replay = Replay::new(&reader.book, &reader.history, amendment, author, Purpose::Preview)?;
    let state = view.state_of(&replay.game, head);
    let retell = |(sequence, before, after): &(u64, Vec<Event>, Vec<Event>)| pb::Retelling {
        sequence: *sequence,
        before: brief(view.cast(), before),
        after: brief(Cast::for_gm(&replay.game), after),
    };
    let flag = |(sequence, command): &(u64, &str)| {
        format!(
            "#{sequence} ({}) comes out differently under this release's rules, whatever the amendment.",
            plain(format_args!("{command}"))
        )
    };
    Ok(pb::PreviewAmendmentResponse {
        changes: diff::changes(&view.state(head)?, &state),
        state: Some(state),
        retold: replay.retold.iter().map(retell).collect(),
        rules_changes: replay.by_newer_rules.iter().map(flag).collect(),
        dropped: replay.dropped,
        provisional: replay.provisional,
        sequence: head,
    })
}

pub fn last_command(view: &View) -> Result<pb::GetLastCommandResponse> {
    let reader = view.as_gm()?;
    let (undo, redo) = reader.last_commands()?;
    let mut answer = pb::GetLastCommandResponse { sequence: view.head(), ..Default::default() };
    if let Some(slot) = undo {
        let events = reader.slot(slot)?.events()?;
        let mut rolled = std::collections::BTreeMap::<&str, usize>::new();
        events.iter().flat_map(|event| &event.rolls).for_each(|roll| *rolled.entry(&roll.name).or_default() += 1);
        answer.rerollable =
            rolled.into_iter().filter(|(_, times)| *times == 1).map(|(name, _)| name.to_owned()).collect();
        (answer.undo_sequence, answer.undo_story) = (slot, brief(view.cast(), &events).join(" "));
    }
    if let Some(slot) = redo {
        let events = view.events(slot, view.header_at(slot)?.closing.min(slot + RETOLD_EVENTS as u64))?;
        (answer.redo_sequence, answer.redo_story) = (slot, brief(view.cast(), &events).join(" "));
    }
    Ok(answer)
}
