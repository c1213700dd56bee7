//! What an amendment would do, and what undo and redo would name.

use crate::{
    access::View,
    error::Result,
    ledger::{Author, Purpose, RETOLD_EVENTS, Replay, Retold},
    pb::{self, Event},
    rulesets::{self, GameView},
    wording::phrases::plain,
};

/// A long command is told by its first sentences.
const MOST_SENTENCES: usize = 12;

fn brief(game: GameView, events: &[Event]) -> Vec<String> {
    let mut sentences = game.sentences(&events[..events.len().min(RETOLD_EVENTS)]);
    if sentences.len() > MOST_SENTENCES {
        sentences.truncate(MOST_SENTENCES);
        sentences.push("…".into());
    }
    sentences
}

pub fn amendment(view: &View, amendment: &pb::Amendment, author: &Author) -> Result<pb::PreviewAmendmentResponse> {
    let reader = view.as_gm()?;
    let head = view.head();
    let replay = Replay::new(reader, amendment, author, Purpose::Preview)?;
    let state = view.state_of(&replay.game, head);
    let retell = |Retold { sequence, before, after }: &Retold| pb::Retelling {
        sequence: *sequence,
        before: brief(view.game(), before),
        after: brief(replay.game.for_gm(), after),
    };
    let flag = |(sequence, command): &(u64, &str)| {
        format!(
            "#{sequence} ({}) comes out differently under this release's rules, whatever the amendment.",
            plain(format_args!("{command}"))
        )
    };
    Ok(pb::PreviewAmendmentResponse {
        changes: rulesets::changes(&view.state(head)?, &state)?,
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
        answer.undo_sequence = slot;
        answer.undo_story = brief(view.game(), &events).join(" ");
    }
    if let Some(slot) = redo {
        let events = view.events(slot, view.header_at(slot)?.closing.min(slot + RETOLD_EVENTS as u64))?;
        answer.redo_sequence = slot;
        answer.redo_story = brief(view.game(), &events).join(" ");
    }
    Ok(answer)
}
