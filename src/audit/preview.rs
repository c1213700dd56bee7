//! What an amendment, a revert, an undo, a redo or a redaction would do.

use std::collections::BTreeSet;

use super::explain::explain_check;
use crate::{
    access::View,
    error::Result,
    game::cast::Cast,
    ledger::{Author, Disputes, Findings, Note, Retold},
    paging::Pager,
    pb::{self, Event, PreviewAmendmentResponse as Preview, command::Kind},
    refusal, require,
    rulesets::{Game, GameView},
    wording::phrases::{clipped, plain},
};

/// A long command is told by its first sentences.
const MOST_SENTENCES: usize = 12;
const MOST_CHARS: usize = 1_000;
const MOST_HELD_TASKS: usize = 1_000;

fn brief(game: GameView, events: &[Event]) -> Vec<String> {
    let mut sentences: Vec<String> =
        game.sentences(events).iter().map(|text| clipped(text, MOST_CHARS).into()).collect();
    if sentences.len() > MOST_SENTENCES {
        sentences.truncate(MOST_SENTENCES);
        sentences.push("…".into());
    }
    sentences
}

fn command_of(request: &pb::PreviewAmendmentRequest) -> Result<Kind> {
    let mut command = match (&request.amendment, request.command.as_ref().and_then(|command| command.kind.as_ref())) {
        (Some(amendment), None) => pb::AmendHistory { amendment: Some(Box::new(amendment.clone())) }.into(),
        (None, Some(command)) => command.clone(),
        (None, None) => return Err(refusal!(MissingField, "amendment or command is required")),
        (Some(_), Some(_)) => return Err(refusal!(InvalidField, "amendment and command exclude each other; send one")),
    };
    let amends = !matches!(command, Kind::OpenDispute(_) | Kind::UnsealEvent(_));
    require!(amends, InvalidField, "{} amends nothing, so it has no preview", command.name());
    // These need no reason yet.
    let reason = match &mut command {
        Kind::AmendHistory(c) if request.amendment.is_some() => {
            c.amendment.as_mut().map(|amendment| &mut amendment.reason)
        }
        Kind::RedactEvent(c) => Some(&mut c.reason),
        _ => None,
    };
    if let Some(reason) = reason.filter(|reason| reason.trim().is_empty()) {
        *reason = "A preview".into();
    }
    Ok(command)
}

pub fn amendment(view: &View, request: &pb::PreviewAmendmentRequest, author: &Author) -> Result<Preview> {
    let mut pager = view.pager(&request.page_token)?;
    let head = view.head();
    require!(
        pager.point().is_none_or(|previewed| previewed == head),
        StaleSequence,
        "the campaign has moved on since the preview's first page; preview it again"
    );
    let (preview, game, disputes) = whole(view, request, author)?;
    let mut page = page_of(&mut pager, &preview);
    let state = match request.names_only {
        true => names_for(&preview, game.for_gm()),
        false => with_disputes(game.for_gm().state(), &disputes, head),
    };
    page.state = Some(pager.page_of_state(&state));
    Ok(Preview { next_page_token: pager.next_token(head), ..page })
}

/// The short lists come first, so that the first page can be acted on.
fn page_of(pager: &mut Pager, whole: &Preview) -> Preview {
    Preview {
        check: pager.once(&whole.check),
        warnings: pager.page_of(&whole.warnings),
        unused_dice: pager.page_of(&whole.unused_dice),
        redacted: pager.page_of(&whole.redacted),
        same_words: pager.page_of(&whole.same_words),
        retold: pager.page_of(&whole.retold),
        rules_changes: pager.page_of(&whole.rules_changes),
        new_rolls: pager.page_of(&whole.new_rolls),
        dropped: pager.page_of(&whole.dropped),
        held_tasks: pager.page_of(&whole.held_tasks),
        waiting_rolls: pager.page_of(&whole.waiting_rolls),
        changes: pager.page_of(&whole.changes),
        state: None,
        next_page_token: String::new(),
        ..*whole
    }
}

/// As much of a state as it takes to word a preview's lists.
fn names_for(preview: &Preview, game: GameView) -> pb::State {
    let rolls = preview.new_rolls.iter().chain(&preview.waiting_rolls).flat_map(pb::Roll::people);
    let named: BTreeSet<_> =
        rolls.chain(preview.held_tasks.iter().flat_map(|task| [&task.character, &task.npc])).collect();
    let state =
        game.state_of_cast(&Cast { npcs: named.iter().map(|id| id.as_str().into()).collect(), ..Cast::default() });
    pb::State {
        characters: state.characters.into_iter().filter(|row| named.contains(&row.id)).collect(),
        npcs: state.npcs,
        calendar: state.calendar,
        ..Default::default()
    }
}

/// The state as it would be has a ruling that is past the head.
fn with_disputes(mut state: pb::State, disputes: &Disputes, head: u64) -> pb::State {
    disputes.fill(&mut state, u64::MAX);
    pb::State { sequence: head, ..state }
}

/// The preview, and apart from it the game and the disputes as they would be.
fn whole(view: &View, request: &pb::PreviewAmendmentRequest, author: &Author) -> Result<(Preview, Game, Disputes)> {
    let reader = view.as_gm()?;
    let head = view.head();
    let Note { events, replay, redacted, same_words, .. } = view.preview(&command_of(request)?, author)?;
    let mut disputes = reader.projection.disputes.clone();
    let (game, findings) = match replay {
        Some(replay) => (replay.game, replay.findings),
        None => (reader.projection.game.clone(), Findings::default()),
    };
    if findings.is_provisional {
        let reroll_chance = findings.reroll_chance;
        let preview = Preview { sequence: head, provisional: true, reroll_chance, ..Default::default() };
        return Ok((preview, reader.projection.game.clone(), disputes));
    }
    for (sequence, event) in (head + 1..).zip(events) {
        disputes.absorb(&Event { sequence, ..event }, &author.name, &author.token_id);
    }
    let mut held_tasks = Vec::new();
    let changes = view.game().changes(game.for_gm(), |[today, amended]| {
        view.disputes().fill(today, head);
        *amended = with_disputes(std::mem::take(amended), &disputes, head);
        held_tasks.extend(amended.tasks.iter().filter(|task| task.overdue).take(MOST_HELD_TASKS).cloned());
    });
    let retell = |Retold { sequence, before, after, .. }: &Retold| pb::Retelling {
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
    let preview = Preview {
        sequence: head,
        changes,
        changes_nothing: !findings.changes_something && redacted.is_empty(),
        redacted,
        same_words,
        held_tasks,
        retold: findings.retold.iter().map(retell).collect(),
        rules_changes: findings.by_newer_rules.iter().map(flag).collect(),
        check: named.first().and_then(|event| explain_check(&view.game().names(), event, named.get(1)).check),
        dropped: findings.dropped,
        dropped_count: findings.dropped_count as i32,
        new_rolls: findings.new_rolls,
        waiting_rolls: findings.waiting_rolls,
        new_roll_count: findings.new_roll_count as i32,
        unused_dice: findings.unused_dice,
        warnings: findings.warnings,
        ..Default::default()
    };
    Ok((preview, game, disputes))
}
