//! Second thoughts: undo, redo, reroll, amendments and disputes.

use anyhow::{Context as _, ensure};
use clap::{Args, Subcommand};

use super::{
    audit::{explain, sequence},
    context::{Context, Planned, just},
    flags::DiceArgs,
    game::command_from_words,
    help::example,
    names::pick,
    out::{self, ALARM, BOLD},
};
use crate::{
    pb::{self, Amendment, DisputeStatus, command::Kind},
    wording::phrases::plain,
};

#[derive(Args)]
pub struct Terms {
    /// Show what would change, and change nothing
    #[arg(long, alias = "dry-run")]
    preview: bool,
    /// Refuse unless the log still ends at this event, as a preview gave it
    #[arg(long, value_name = "EVENT")]
    expect: Option<u64>,
    /// Roll the decay checks that the new history has and the old one lacked
    #[arg(long)]
    roll_new_decay: bool,
}

/// What to do to the named command.
#[derive(Args)]
pub struct Change {
    /// Take the command out
    #[arg(long, conflicts_with_all = ["restore", "reroll", "set", "words", "roll", "dice"])]
    void: bool,
    /// Change a field of the command, by its name in the API, such as cr=2
    #[arg(long, value_name = "FIELD=VALUE", conflicts_with = "words")]
    set: Vec<String>,
    /// The right face, for a command with one die or for the character's
    #[arg(long, value_name = "FACE")]
    roll: Option<i32>,
    #[command(flatten)]
    dice: DiceArgs,
    /// Roll the die of this name again
    #[arg(long, value_name = "NAME")]
    reroll: Option<String>,
    /// The higher face of the reroll counts
    #[arg(long, requires = "reroll")]
    keep_better: bool,
    /// Put the command after -- before the named one, which stays
    #[arg(long, requires = "words")]
    insert: bool,
    /// Bring back a command that was undone or dropped
    #[arg(long)]
    restore: bool,
    /// The command to put in its place, written as its own verb
    #[arg(last = true, value_name = "COMMAND")]
    words: Vec<String>,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Take back the last game command
    #[command(after_help = example("undo --why \"wrong NPC\""))]
    Undo {
        #[arg(long, default_value = "Undo", value_name = "REASON")]
        why: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// Bring back what was last undone, with its dice
    #[command(after_help = example("redo"))]
    Redo {
        #[arg(long, default_value = "Redo", value_name = "REASON")]
        why: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// Roll a die of the last command again, for a hero point or the like
    #[command(after_help = example("reroll --why \"hero point\"\nreroll contact --keep-better --why \"luck domain\""))]
    Reroll {
        /// The roll's name [default: the character's die, or the only d20]
        name: Option<String>,
        #[arg(long, default_value = "Reroll", value_name = "REASON")]
        why: String,
        /// The new physical die
        #[arg(long, value_name = "FACE")]
        roll: Option<i32>,
        /// The higher face counts
        #[arg(long)]
        keep_better: bool,
        #[command(flatten)]
        terms: Terms,
    },
    /// Change a past command; all that followed is decided again with the same dice
    #[command(after_help = example("amend 57 --set cr=2 --why \"the CR was 2\" --preview\namend 61 --roll 16 --why \"misread\"\namend 70 --insert --why forgotten -- level-up ama"))]
    Amend {
        /// Any event of the command, or "last" for the latest roll
        #[arg(value_parser = sequence)]
        event: u64,
        #[arg(long, required_unless_present = "preview", value_name = "REASON")]
        why: Option<String>,
        #[command(flatten)]
        terms: Terms,
        #[command(flatten)]
        change: Change,
    },
    /// Challenge an event
    #[command(after_help = example("dispute 57 \"the CR was 2, not 8\""))]
    Dispute {
        /// An event number, or "last" for the latest roll
        #[arg(value_parser = sequence)]
        event: u64,
        claim: String,
    },
    /// List the disputes
    #[command(after_help = example("disputes"))]
    Disputes,
    /// Rule on a dispute: the record stands, or is amended as `amend` would
    #[command(after_help = example("rule the-cr \"It was 8\"\nrule the-cr \"Agreed\" --event 52 --set cr=2"))]
    Rule {
        dispute: String,
        ruling: String,
        /// The event to amend [default: the disputed one]
        #[arg(long, value_parser = sequence)]
        event: Option<u64>,
        #[command(flatten)]
        terms: Terms,
        #[command(flatten)]
        change: Change,
    },
    /// Show the table one of the GM's events, for good
    #[command(after_help = example("unseal 58 --why \"so you can see the DC\""))]
    Unseal {
        event: u64,
        #[arg(long, default_value = "", hide_default_value = true, value_name = "REASON")]
        why: String,
    },
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    let last = async || cx.client.call(pb::GetLastCommandRequest { campaign: cx.id() }).await;
    let alone = |amendment| pb::AmendHistory { amendment: Some(Box::new(amendment)) }.into();
    match verb {
        Verb::Undo { why, terms } => {
            let last = last().await?;
            ensure!(last.undo_sequence != 0, "there is no game command to undo");
            let amendment = Amendment { sequence: last.undo_sequence, reason: why, ..Default::default() };
            let was_sent =
                submit(cx, amendment, Terms { expect: terms.expect.or(Some(last.sequence)), ..terms }, alone).await?;
            out::lines((was_sent && !cx.json).then(|| format!("Undone: {}", last.undo_story)))
        }
        Verb::Redo { why, terms } => {
            let last = last().await?;
            ensure!(
                last.redo_sequence != 0,
                "nothing has been undone since the last command; `amend EVENT --restore` brings back an older one"
            );
            let amendment =
                Amendment { sequence: last.redo_sequence, reason: why, restore: true, ..Default::default() };
            submit(cx, amendment, Terms { expect: terms.expect.or(Some(last.sequence)), ..terms }, alone)
                .await
                .map(drop)
        }
        Verb::Reroll { name, why, roll, keep_better, terms } => {
            let last = last().await?;
            ensure!(
                !last.rerollable.is_empty(),
                "the last command has no die to reroll; `amend EVENT --reroll NAME` rerolls an older one"
            );
            let reroll = name.map_or_else(|| main_roll(&last.rerollable), Ok)?;
            let table_dice = DiceArgs::default().with(&[(&reroll, roll)]);
            let amendment = Amendment {
                sequence: last.undo_sequence,
                reason: why,
                reroll,
                keep_better,
                table_dice,
                ..Default::default()
            };
            submit(cx, amendment, Terms { expect: terms.expect.or(Some(last.sequence)), ..terms }, alone)
                .await
                .map(drop)
        }
        Verb::Amend { event, why, terms, change } => {
            let amendment = change.amendment(cx, event, why.unwrap_or_default()).await?;
            let amendment = amendment.context(
                "say what to change: --set, --roll, --die, --reroll, --void, --restore, or a command after --",
            )?;
            submit(cx, amendment, terms, alone).await.map(drop)
        }
        Verb::Rule { dispute, ruling, event, terms, change } => {
            let open = || cx.state.disputes.iter().filter(|row| row.status() == DisputeStatus::Open);
            let dispute = pick("open dispute", &dispute, open().map(|row| (&*row.id, &*row.claim)))?;
            let named = event.or(open().find(|row| row.id == dispute).map(|row| row.sequence)).unwrap_or(0);
            let resolve = |amendment: Option<Amendment>| {
                pb::ResolveDispute {
                    dispute: dispute.clone(),
                    ruling: ruling.clone(),
                    amendment: amendment.map(Box::new),
                }
                .into()
            };
            match change.amendment(cx, named, String::new()).await? {
                Some(amendment) => submit(cx, amendment, terms, |amendment| resolve(Some(amendment))).await.map(drop),
                None if terms.preview => out::line("With no amendment, the record would stand as it is."),
                None => cx.finish(vec![cx.send(Planned(resolve(None), Vec::new()), terms.expect).await?]).map(drop),
            }
        }
        Verb::Dispute { event, claim } => {
            let sequence =
                if event == 0 { explain(cx, 0).await?.event.map_or(0, |event| event.sequence) } else { event };
            cx.run(just(pb::OpenDispute { dispute: String::new(), sequence, claim })).await.map(drop)
        }
        Verb::Disputes => {
            let row = |row: &pb::Dispute| {
                vec![
                    row.id.clone(),
                    format!("#{}", row.sequence),
                    row.opened_by.clone(),
                    row.claim.clone(),
                    plain(row.status()),
                    row.ruling.clone(),
                ]
            };
            cx.show(&cx.state.disputes, |rows| {
                out::table(&["Id", "Event", "By", "Claim", "Status", "Ruling"], rows.iter().map(row))
            })
        }
        Verb::Unseal { event, why } => cx.run(just(pb::UnsealEvent { sequence: event, reason: why })).await.map(drop),
    }
}

/// The die that is meant when none is named.
fn main_roll(names: &[String]) -> anyhow::Result<String> {
    let checks: Vec<&String> = names.iter().filter(|name| !name.starts_with("retry/")).collect();
    let only = if let [only] = checks[..] { Some(only) } else { None };
    names
        .iter()
        .find(|name| *name == "character")
        .or(only)
        .cloned()
        .with_context(|| format!("say which die: {}", names.join(", ")))
}

impl Change {
    /// `None` if no change was asked for.
    async fn amendment(self, cx: &Context, event: u64, reason: String) -> anyhow::Result<Option<Amendment>> {
        let named = explain(cx, event).await?;
        let event = named.event.clone().unwrap_or_default();
        let mut amendment = Amendment {
            sequence: event.sequence,
            reroll: self.reroll.unwrap_or_default(),
            keep_better: self.keep_better,
            insert: self.insert,
            restore: self.restore,
            table_dice: self.dice.dice,
            ..Default::default()
        };
        if let Some(face) = self.roll {
            let rolled = if event.rolls.is_empty() {
                named.command_events.iter().flat_map(|event| event.rolls.clone()).collect()
            } else {
                event.rolls
            };
            let names: Vec<String> = rolled.into_iter().map(|roll| roll.name).collect();
            ensure!(!names.is_empty() || !amendment.reroll.is_empty(), "that command rolled no die");
            let roll = if amendment.reroll.is_empty() { main_roll(&names)? } else { amendment.reroll.clone() };
            let times =
                named.command_events.iter().flat_map(|event| &event.rolls).filter(|made| made.name == roll).count();
            ensure!(
                times <= 1,
                "the command rolled {roll} {times} times; give its faces in order, as --die {roll}=FACE,FACE"
            );
            amendment.table_dice.push(pb::TableDice { roll, faces: vec![face] });
        }
        if !self.words.is_empty() {
            let Planned(command, dice) = command_from_words(&self.words, cx)?;
            amendment.replacement = Some(Box::new(pb::Command::of(command)));
            amendment.table_dice.extend(dice);
        }
        if !self.set.is_empty() {
            // Fields are set on the command as it stands, which an earlier amendment may have changed.
            let newest = if named.newest_sequence == 0 { named } else { explain(cx, named.newest_sequence).await? };
            amendment.replacement = Some(Box::new(with_fields(
                &newest.command.context("that event is not from a command that can be amended")?,
                &self.set,
            )?));
        }
        let is_change = self.void || amendment != Amendment { sequence: amendment.sequence, ..Default::default() };
        Ok(is_change.then_some(Amendment { reason, ..amendment }))
    }
}

/// Sets fields by their JSON paths. A value is read as text where the field takes text, and else as JSON.
fn with_fields(command: &pb::Command, settings: &[String]) -> anyhow::Result<pb::Command> {
    let mut json = serde_json::to_value(command)?;
    let name = command.kind.as_ref().map_or("", Kind::name);
    for setting in settings {
        let (path, text) = setting.split_once('=').context("write --set as FIELD=VALUE, such as cr=2")?;
        let with = |value: serde_json::Value| {
            let mut json = json.clone();
            let mut place = Some(&mut json[name]);
            for field in path.split('.') {
                let field = if field.contains(['-', '_']) {
                    heck::AsLowerCamelCase(field).to_string()
                } else {
                    field.to_owned()
                };
                place = place.filter(|place| place.is_object() || place.is_null()).map(|place| &mut place[field]);
            }
            *place.with_context(|| format!("{name} has no field {path}"))? = value;
            serde_json::from_value::<pb::Command>(json.clone())
                .map(|_| json)
                .with_context(|| format!("{path} can't be set on {name}"))
        };
        json = with(text.into()).or_else(|error| serde_json::from_str(text).map_or(Err(error), with))?;
    }
    Ok(serde_json::from_value(json)?)
}

/// Previews the amendment or sends it, and says whether it was sent.
async fn submit(
    cx: &Context,
    amendment: Amendment,
    terms: Terms,
    command: impl FnOnce(Amendment) -> Kind,
) -> anyhow::Result<bool> {
    let amendment = Amendment { skip_new_decay: !terms.roll_new_decay, ..amendment };
    if !terms.preview {
        cx.finish(vec![cx.send(Planned(command(amendment), Vec::new()), terms.expect).await?])?;
        return Ok(true);
    }
    let progress = out::progress("Replaying", None);
    let preview = cx.client.call(pb::PreviewAmendmentRequest { campaign: cx.id(), amendment: Some(amendment) }).await?;
    drop(progress);
    cx.show(&preview, show_preview).map(|()| false)
}

fn show_preview(preview: &pb::PreviewAmendmentResponse) -> anyhow::Result<()> {
    out::line(&format!(
        "A preview: nothing has changed. To go ahead, repeat it with --expect {} in place of --preview.",
        preview.sequence
    ))?;
    for told in &preview.retold {
        let side = |label: &str, lines: &[String]| {
            format!("{label} {}", if lines.is_empty() { "nothing".to_owned() } else { lines.join(" ") })
        };
        out::section(BOLD, &format!("#{}", told.sequence), [side("was:", &told.before), side("now:", &told.after)])?;
    }
    out::section(
        BOLD,
        "What would change",
        preview
            .changes
            .iter()
            .cloned()
            .chain(preview.changes.is_empty().then(|| "Nothing, as things stand today.".into())),
    )?;
    let dropped = preview
        .dropped
        .iter()
        .map(|row| format!("#{} ({}): {}", row.sequence, plain(format_args!("{}", row.command)), row.message));
    out::section(ALARM, "Later commands that would be dropped", dropped)?;
    out::section(ALARM, "Not from this amendment", preview.rules_changes.iter().cloned())?;
    out::section(
        ALARM,
        "Provisional",
        preview
            .provisional
            .then(|| "It needs a die that was never rolled, so the real amendment may end differently.".into()),
    )
}
