//! Second thoughts: undo, redo, reroll, amendments and disputes.

use anyhow::Context as _;
use clap::Subcommand;

use super::{
    audit::{explain, sequence},
    change::{Change, die_to_reroll},
    context::{Context, just},
    flags::DiceArgs,
    help::example,
    names::pick,
    out,
    replay::Terms,
};
use crate::{
    pb::{self, Amendment, DisputeStatus},
    wording::{phrases::plain, preview},
};

#[derive(Subcommand)]
pub enum Verb {
    /// Take back the latest action, whole: a verb, a button, an import or a ruling
    #[command(after_help = example("undo --why \"wrong NPC\""))]
    Undo {
        /// The table reads it, unless the action was wholly secret
        #[arg(long, default_value = "", hide_default_value = true, value_name = "REASON")]
        why: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// Bring back what was last undone or reverted, with its dice
    #[command(after_help = example("redo"))]
    Redo {
        /// The table reads it, unless the action was wholly secret
        #[arg(long, default_value = "", hide_default_value = true, value_name = "REASON")]
        why: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// Take back an amendment or a ruling, and decide again all that followed
    #[command(after_help = example("revert 71 --why \"we ruled too fast\" --preview"))]
    Revert {
        /// Any event of the amendment or the ruling
        #[arg(value_parser = event_number)]
        event: u64,
        /// The table reads it, unless the amendment's own reason was hidden
        #[arg(long, default_value = "", hide_default_value = true, value_name = "REASON")]
        why: String,
        #[command(flatten)]
        terms: Terms,
    },
    /// Roll a die of the last action again, for a hero point or the like
    #[command(after_help = example("reroll --why \"hero point\"\nreroll bo --keep-better --why \"luck domain\""))]
    Reroll {
        /// Whose die, or the roll's name [default: the character's die, or the only d20]
        name: Option<String>,
        /// The table reads it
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
    #[command(after_help = example("amend 57 --set cr=2 --why \"my slip\" --note \"I used the vault's CR\" --preview\namend 61 --roll 16 --why \"misread\"\namend 70 --insert --why forgotten -- level-up ama\namend 84 --waive --why \"they wrote letters\""))]
    Amend {
        /// Any event of the command, or "last" for the latest roll
        #[arg(value_parser = sequence)]
        event: u64,
        /// The table reads it, unless the command is wholly secret. Keep secrets for --note
        #[arg(long, required_unless_present = "preview", value_name = "REASON")]
        why: Option<String>,
        #[command(flatten)]
        terms: Terms,
        #[command(flatten)]
        change: Change,
    },
    /// Challenge an event
    #[command(after_help = example("dispute 57 \"the door was unlocked\""))]
    Dispute {
        /// An event number, or "last" for the latest roll
        #[arg(value_parser = sequence)]
        event: u64,
        /// What is wrong. The table reads it
        claim: String,
    },
    /// List the disputes
    #[command(after_help = example("disputes"))]
    Disputes,
    /// Rule on a dispute: the record stands, or is amended as `amend` would
    #[command(after_help = example("rule the-door \"It was locked\"\nrule the-door \"Agreed\" --set cr=2"))]
    Rule {
        dispute: String,
        /// The table reads it. Keep secrets for --note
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
        /// The table reads it
        #[arg(long, default_value = "", hide_default_value = true, value_name = "REASON")]
        why: String,
    },
    /// Hide the words typed into an event's command from everyone. Your store, backups and full archive keep them
    #[command(after_help = example("redact 57 --preview\nredact 57 --why \"a real phone number\""))]
    Redact {
        #[arg(value_parser = event_number)]
        event: u64,
        /// The table reads it
        #[arg(long, required_unless_present = "preview", value_name = "REASON")]
        why: Option<String>,
        /// Show the words again
        #[arg(long)]
        lift: bool,
        /// Show what would be hidden, and where the same words would stay, and change nothing
        #[arg(long, alias = "dry-run")]
        preview: bool,
    },
}

fn event_number(text: &str) -> Result<u64, String> {
    sequence(text).ok().filter(|number| *number > 0).ok_or_else(|| "write an event number, as `log` shows them".into())
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    match verb {
        Verb::Undo { why, terms } => {
            terms.check_rolls_nothing()?;
            terms.submit(cx, pb::Undo { reason: why }).await
        }
        Verb::Redo { why, terms } => {
            terms.check_rolls_nothing()?;
            terms.submit(cx, pb::Redo { reason: why }).await
        }
        Verb::Revert { event, why, terms } => terms.submit(cx, terms.revert(event, why)).await,
        Verb::Reroll { name, why, roll, keep_better, mut terms } => {
            let last = cx.client.call(pb::GetLastCommandRequest { campaign: cx.id(), ..Default::default() }).await?;
            let die = die_to_reroll(cx, last.rolls, name.as_deref())?;
            let amendment = terms.amend(Amendment {
                sequence: die.sequence,
                reason: why,
                table_dice: DiceArgs::default().with(&[(&die.name, roll)]),
                reroll: die.name,
                this_die: true,
                keep_better,
                ..Default::default()
            });
            terms.expect.get_or_insert(last.sequence);
            terms.submit(cx, pb::AmendHistory { amendment: Some(amendment) }).await
        }
        Verb::Amend { event, why, terms, change } => {
            let amendment = change.amendment(cx, event, why.unwrap_or_default()).await?;
            let amendment = amendment.context(
                "say what to change: --set, --roll, --die, --reroll, --void, --restore, --waive, or a command after --",
            )?;
            terms.submit(cx, pb::AmendHistory { amendment: Some(terms.amend(amendment)) }).await
        }
        Verb::Rule { dispute, ruling, event, terms, change } => {
            let open = disputes(cx, &[DisputeStatus::Open]).await?;
            let open = || open.iter();
            let dispute = pick("open dispute", &dispute, open().map(|row| (&*row.id, &*row.claim)))?;
            let named = event.or(open().find(|row| row.id == dispute).map(|row| row.sequence)).unwrap_or(0);
            let amendment = change.amendment(cx, named, String::new()).await?.map(|amendment| terms.amend(amendment));
            if amendment.is_none() {
                terms.check_rolls_nothing()?;
            }
            terms.submit(cx, pb::ResolveDispute { dispute, ruling, amendment }).await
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
            cx.show(&disputes(cx, &[]).await?, |rows| {
                out::table(&["Id", "Event", "By", "Claim", "Status", "Ruling"], rows.iter().map(row))
            })
        }
        Verb::Redact { event, why, lift, preview } => {
            let redaction = pb::RedactEvent { sequence: event, reason: why.unwrap_or_default(), lift };
            if preview { preview_redaction(cx, redaction).await } else { cx.run(just(redaction)).await.map(drop) }
        }
        Verb::Unseal { event, why } => cx.run(just(pb::UnsealEvent { sequence: event, reason: why })).await.map(drop),
    }
}

async fn preview_redaction(cx: &Context, redaction: pb::RedactEvent) -> anyhow::Result<()> {
    let title = if redaction.lift { preview::LIFTED } else { preview::REDACTED };
    let command = Some(pb::Command::of(redaction));
    let request = pb::PreviewAmendmentRequest { campaign: cx.id(), command, names_only: true, ..Default::default() };
    cx.show(&cx.client.all(request).await?, |answer| {
        out::line("A preview: nothing has changed.")?;
        out::section(out::BOLD, title, answer.redacted.iter().map(preview::typed_words))?;
        out::section(out::ALARM, preview::SAME_WORDS, answer.same_words.iter().map(preview::typed_words))
    })
}

async fn disputes(cx: &Context, statuses: &[DisputeStatus]) -> anyhow::Result<Vec<pb::Dispute>> {
    let statuses = statuses.iter().map(|status| i32::from(*status)).collect();
    let request = pb::ListDisputesRequest { campaign: cx.id(), page_size: 1_000, statuses, ..Default::default() };
    Ok(cx.client.all(request).await?.disputes)
}
