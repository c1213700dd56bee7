//! What an amendment, a revert, an undo or a redo would do.

use super::explain::explain_check;
use crate::{
    access::View,
    error::Result,
    ledger::{Author, Findings, Note, Purpose, Reader, Retold},
    pb::{self, Event, command::Kind},
    refusal, require,
    rulesets::{self, GameView},
    wording::phrases::plain,
};

/// A long command is told by its first sentences.
const MOST_SENTENCES: usize = 12;
const MOST_HELD_TASKS: usize = 1_000;

fn brief(game: GameView, events: &[Event]) -> Vec<String> {
    let mut sentences = game.sentences(events);
    if sentences.len() > MOST_SENTENCES {
        sentences.truncate(MOST_SENTENCES);
        sentences.push("…".into());
    }
    sentences
}

fn work_out(reader: &Reader, request: &pb::PreviewAmendmentRequest, author: &Author) -> Result<Note> {
    match (&request.amendment, request.command.as_ref().and_then(|command| command.kind.as_ref())) {
        (Some(amendment), None) => Note::of_amendment(reader, amendment, author),
        (None, Some(command)) => {
            let amends = !matches!(command, Kind::OpenDispute(_) | Kind::UnsealEvent(_));
            require!(amends, InvalidField, "{} amends nothing, so it has no preview", command.name());
            Note::work_out(&reader.projection, reader, command, author, Purpose::Preview)
        }
        (None, None) => Err(refusal!(MissingField, "amendment or command is required")),
        (Some(_), Some(_)) => Err(refusal!(InvalidField, "amendment and command exclude each other; send one")),
    }
}

pub fn amendment(
    view: &View,
    request: &pb::PreviewAmendmentRequest,
    author: &Author,
) -> Result<pb::PreviewAmendmentResponse> {
    let reader = view.as_gm()?;
    let head = view.head();
    let Note { events, replay, .. } = work_out(reader, request, author)?;
    let today = view.state(head)?;
    let (game, findings) = match replay {
        Some(replay) => (replay.game, replay.findings),
        None => (reader.projection.game.clone(), Findings::default()),
    };
    if findings.is_provisional {
        return Ok(pb::PreviewAmendmentResponse {
            state: Some(today),
            sequence: head,
            provisional: true,
            reroll_chance: findings.reroll_chance,
            ..Default::default()
        });
    }

    let mut disputes = reader.projection.disputes.clone();
    for (sequence, event) in (head + 1..).zip(events) {
        disputes.absorb(&Event { sequence, ..event }, &author.name);
    }
    let state = pb::State { disputes: disputes.as_of(u64::MAX), ..view.state_of(&game, head) };
    let retell = |Retold { sequence, before, after }: &Retold| pb::Retelling {
        sequence: *sequence,
        before: brief(view.game(), before),
        after: brief(game.for_gm(), after),
    };
    let flag = |(sequence, command): &(u64, &str)| {
        format!(
            "#{sequence} ({}) comes out differently under this release's rules, whatever the amendment.",
            plain(format_args!("{command}"))
        )
    };
    let named = &findings.named_after;
    Ok(pb::PreviewAmendmentResponse {
        sequence: head,
        changes: rulesets::changes(&today, &state)?,
        changes_nothing: !findings.changes_something,
        held_tasks: state.tasks.iter().filter(|task| task.overdue).take(MOST_HELD_TASKS).cloned().collect(),
        state: Some(state),
        retold: findings.retold.iter().map(retell).collect(),
        rules_changes: findings.by_newer_rules.iter().map(flag).collect(),
        check: named.first().and_then(|event| explain_check(view, event, named.get(1)).check),
        dropped: findings.dropped,
        dropped_count: findings.dropped_count as i32,
        new_rolls: findings.new_rolls,
        new_roll_count: findings.new_roll_count as i32,
        unused_dice: findings.unused_dice,
        warnings: findings.warnings,
        provisional: false,
        reroll_chance: None,
    })
}
