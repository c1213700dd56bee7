//! Sending a command that replays history, or showing its preview.

use std::collections::BTreeSet;

use clap::Args;

use super::{
    context::{Context, just},
    out::{self, ALARM, BOLD},
};
use crate::{
    pb::{self, Amendment, command::Kind},
    wording::{
        Names,
        phrases::{self, percent},
        preview,
    },
};

/// How to send it.
#[derive(Args, Default, PartialEq)]
#[group(id = "replay")]
pub struct Terms {
    /// Show what would change, and change nothing
    #[arg(long, alias = "dry-run")]
    pub preview: bool,
    /// Refuse unless the log still ends at this event, as a preview gave it
    #[arg(long, value_name = "EVENT")]
    pub expect: Option<u64>,
    /// Roll the decay checks that the new history has and the old one lacked
    #[arg(long)]
    roll_new_decay: bool,
    /// Roll such task checks too, in the past, instead of holding those tasks until today
    #[arg(long)]
    roll_new_tasks: bool,
    /// A physical face for a new roll, as a preview names it, such as 57:retry/forgery=3
    #[arg(long, value_name = "ROLL=FACE", value_parser = new_face)]
    new_die: Vec<pb::NewFace>,
}

fn new_face(text: &str) -> Result<pb::NewFace, String> {
    let parse = |(roll, face): (&str, &str)| preview::new_face(roll, face.trim().parse().ok()?);
    text.split_once('=').and_then(parse).ok_or_else(|| "write it as a preview does, such as 57:retry/forgery=3".into())
}

impl Terms {
    pub fn amend(&self, amendment: Amendment) -> Box<Amendment> {
        Box::new(Amendment {
            skip_new_decay: !self.roll_new_decay,
            hold_new_tasks: !self.roll_new_tasks,
            new_faces: self.new_die.clone(),
            only_if_changed: !self.preview,
            ..amendment
        })
    }

    pub fn revert(&self, sequence: u64, reason: String) -> pb::RevertAmendment {
        pb::RevertAmendment {
            sequence,
            reason,
            skip_new_decay: !self.roll_new_decay,
            hold_new_tasks: !self.roll_new_tasks,
            new_faces: self.new_die.clone(),
        }
    }

    /// For a command that can make no new roll.
    pub fn check_rolls_nothing(&self) -> anyhow::Result<()> {
        anyhow::ensure!(self.new_die.is_empty(), "this makes no new roll, so it takes no --new-die");
        Ok(())
    }

    pub async fn submit(&self, cx: &Context, command: impl Into<Kind>) -> anyhow::Result<()> {
        let command = command.into();
        if !self.preview {
            let answer = cx.send(just(command), self.expect).await?;
            return if cx.json || !answer.events.iter().any(|event| event.rewrite) {
                Ok(())
            } else {
                show_held_tasks(cx).await
            };
        }
        let mut request = pb::PreviewAmendmentRequest { campaign: cx.id(), names_only: !cx.json, ..Default::default() };
        match command {
            // A preview needs no reason yet.
            Kind::AmendHistory(alone) => request.amendment = alone.amendment.map(|amendment| *amendment),
            other => request.command = Some(pb::Command::of(other)),
        }
        let progress = out::progress("Replaying", None);
        let preview = cx.client.all(request).await?;
        drop(progress);
        cx.show(&preview, show_preview)
    }
}

async fn show_held_tasks(cx: &Context) -> anyhow::Result<()> {
    let tasks = || pb::StatePart::of(&["tasks"]);
    let state = cx.client.state(cx.id(), 0, tasks()).await?;
    if !state.tasks.iter().any(|task| task.overdue) {
        return Ok(());
    }
    let names = Names::of(&state);
    let before = cx.state(tasks())?;
    let was_overdue: BTreeSet<&str> = before.tasks.iter().filter(|task| task.overdue).map(|task| &*task.id).collect();
    let held = state
        .tasks
        .iter()
        .filter(|task| task.overdue && !was_overdue.contains(&*task.id))
        .map(|task| preview::held_task(&names, task));
    out::section(BOLD, preview::HELD_TASKS, held)
}

fn show_preview(answer: &pb::PreviewAmendmentResponse) -> anyhow::Result<()> {
    out::line(&format!(
        "A preview: nothing has changed. To go ahead, repeat it with --expect {} in place of --preview.",
        answer.sequence
    ))?;
    phrases::warnings(&answer.warnings, &answer.unused_dice).for_each(|warning| out::warn(&warning));
    if answer.provisional {
        let chance =
            answer.reroll_chance.map(|chance| format!("The check then has a {} chance to pass.", percent(chance)));
        return out::section(BOLD, "Provisional", [preview::PROVISIONAL.to_owned()].into_iter().chain(chance));
    }
    if answer.changes_nothing && answer.changes.is_empty() {
        return out::line("That would change nothing.");
    }
    for told in &answer.retold {
        let side = |label: &str, lines: &[String]| {
            format!("{label} {}", if lines.is_empty() { "nothing".to_owned() } else { lines.join(" ") })
        };
        out::section(BOLD, &format!("#{}", told.sequence), [side("was:", &told.before), side("now:", &told.after)])?;
    }
    let nothing = answer.changes.is_empty().then(|| "Nothing, as things stand today.".into());
    out::section(BOLD, "What would change", answer.changes.iter().cloned().chain(nothing))?;

    let dropped = answer.dropped.iter().map(phrases::dropped);
    let more = preview::more(answer.dropped_count, answer.dropped.len());
    out::section(ALARM, "Later commands that would be dropped", dropped.chain(more))?;

    let state = answer.state.clone().unwrap_or_default();
    let names = Names::of(&state);
    let new_roll = |roll: &pb::Roll| format!("{} [{}]", preview::new_roll(&names, roll), preview::key_of(roll));
    let more = preview::more(answer.new_roll_count, answer.new_rolls.len());
    out::section(BOLD, "New rolls, which will have these faces", answer.new_rolls.iter().map(new_roll).chain(more))?;
    out::section(
        BOLD,
        preview::WAITING_ROLLS,
        answer.waiting_rolls.iter().map(|roll| preview::new_roll(&names, roll)),
    )?;
    out::section(BOLD, preview::HELD_TASKS, answer.held_tasks.iter().map(|task| preview::held_task(&names, task)))?;
    out::section(ALARM, "Not from this amendment", answer.rules_changes.iter().cloned())
}
