//! The verbs about relationships under Trust and Risk.

use clap::{Args, Subcommand, ValueEnum};

use crate::cli::{
    context::{Context, just},
    flags::{DiceArgs, ModifierArgs, PairArgs, d20, for_pair},
    help::example,
};
use crate::{
    pb::{self, DecayPolicy, command::Kind},
    rulesets::trust::several::contacts_among,
};

/// Who takes part in a Diplomacy check.
#[derive(Args)]
pub struct ApproachArgs {
    /// Another character, whose Diplomacy is rolled instead
    #[arg(long, value_name = "CHARACTER")]
    by: Option<String>,
    /// Characters who aid; each who makes DC 10 adds 2
    #[arg(long, value_delimiter = ',', value_name = "CHARACTERS")]
    aid: Vec<String>,
    /// Count a 10, and roll nothing
    #[arg(long)]
    pub take_ten: bool,
    #[command(flatten)]
    pub modifier: ModifierArgs,
}

impl ApproachArgs {
    /// The speaker, and those who aid.
    pub fn people(&self, cx: &Context) -> anyhow::Result<(String, Vec<String>)> {
        let speaker = self.by.as_ref().map(|name| cx.character(name)).transpose()?.unwrap_or_default();
        Ok((speaker, self.aid.iter().map(|name| cx.character(name)).collect::<anyhow::Result<_>>()?))
    }
}

#[derive(Args)]
pub struct Contacts {
    /// Names with commas between them, or "all"
    characters: String,
    /// Names with commas between them, "all", or tag:TAG
    npcs: String,
}

impl Contacts {
    /// A step for each pair who are active contacts.
    fn each<C: Into<Kind>>(
        &self,
        cx: &Context,
        command: impl Fn(String, String) -> C,
    ) -> anyhow::Result<Vec<pb::Step>> {
        let (characters, npcs) = (cx.characters(&self.characters)?, cx.npcs(&self.npcs)?);
        let pairs = match (&characters[..], &npcs[..]) {
            // The server says best why one pair won't do.
            ([character], [npc]) => vec![(character.clone(), npc.clone())],
            _ => {
                let state = cx.state(pb::StatePart::of(&["relationships"]).characters(&characters))?;
                contacts_among(&state, &characters, &npcs)
            }
        };
        anyhow::ensure!(!pairs.is_empty(), "none of them is an active contact; `status` lists those who are");
        Ok(pairs.into_iter().flat_map(|(character, npc)| just(command(character, npc))).collect())
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Policy {
    Monthly,
    Yearly,
    Never,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Record a positive interaction, which may make a contact or raise Trust
    #[command(after_help = example("met ama,bo mira --profound \"saved her son\""))]
    Met {
        /// Names with commas between them, or "all"
        characters: String,
        npc: String,
        /// What happened. The table reads it
        note: Option<String>,
        /// It makes a contact at once, or adds 5 to the check
        #[arg(long)]
        profound: bool,
        /// Roll nothing, and keep this level's attempt
        #[arg(long)]
        skip_check: bool,
        /// The physical d20 of each character
        #[arg(long, value_delimiter = ',', value_parser = d20(), value_name = "FACES")]
        roll: Vec<i32>,
        #[command(flatten)]
        approach: ApproachArgs,
        #[command(flatten)]
        dice: DiceArgs,
    },
    /// Give characters a contact, or bring back a lost one
    #[command(after_help = example("grant ama mira --trust 3"))]
    Grant {
        /// Names with commas between them, or "all"
        characters: String,
        npc: String,
        /// 1 to 5 [default: 2]
        #[arg(long)]
        trust: Option<i32>,
        /// Failures from before the ledger
        #[arg(long, value_name = "N")]
        failure_bonus: Option<i32>,
        /// The day or date when they last spoke [default: today]
        #[arg(long, value_name = "DAY")]
        last_contact: Option<String>,
        /// This level's attempt to raise Trust is already spent
        #[arg(long)]
        attempt_used: bool,
    },
    /// Set a contact's Trust outright
    #[command(after_help = example("set-trust ama mira 4 --why \"kept her secret\""))]
    SetTrust {
        #[command(flatten)]
        pair: PairArgs,
        trust: i32,
        /// The table reads it
        #[arg(long, value_name = "REASON")]
        why: String,
    },
    /// Set how often a neglected relationship is checked for decay
    #[command(after_help = example("decay ama mira yearly\ndecay all tag:family never"))]
    Decay {
        #[command(flatten)]
        contacts: Contacts,
        #[arg(value_enum, ignore_case = true)]
        policy: Policy,
    },
    /// Restart the count to the next decay check
    #[command(after_help = example("keep-in-touch ama mira\nkeep-in-touch all tag:docks"))]
    KeepInTouch(Contacts),
    /// End a relationship, at no cost with other contacts
    #[command(after_help = example("end-relationship ama mira"))]
    EndRelationship(PairArgs),
    /// Get a contact out of trouble
    #[command(visible_alias = "rectify", after_help = example("bail ama mira\nbail ama mira --cost 0"))]
    Bail {
        #[command(flatten)]
        pair: PairArgs,
        /// Gold paid in place of the table's cost, as for a jailbreak
        #[arg(long, value_name = "GOLD")]
        cost: Option<i32>,
    },
    /// Leave a contact in trouble to their fate
    #[command(after_help = example("abandon ama mira"))]
    Abandon(PairArgs),
    /// Bring back a contact who was lost at Risk 5
    #[command(after_help = example("restore-contact ama mira --public"))]
    RestoreContact {
        #[command(flatten)]
        pair: PairArgs,
        /// The other contacts hear of it, and get their Trust back
        #[arg(long)]
        public: bool,
    },
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    Ok(match verb {
        Verb::Met { characters, npc, note, profound, skip_check, roll, approach, dice } => {
            let characters = cx.characters(&characters)?;
            let npc = cx.npc(&npc)?;
            let (speaker, aid) = approach.people(cx)?;
            anyhow::ensure!(
                roll.is_empty() || roll.len() == characters.len(),
                "give one --roll for each character, such as --roll 14,9"
            );
            anyhow::ensure!(dice.dice.is_empty() || characters.len() == 1, "--die is for one character at a time");
            let shared = pb::RecordInteraction {
                npc,
                profound,
                note: note.unwrap_or_default(),
                skip_check,
                modifier: approach.modifier.modifier,
                modifier_reason: approach.modifier.why,
                take_ten: approach.take_ten,
                speaker,
                aid,
                ..Default::default()
            };
            let each = |(place, character)| {
                pb::Step::of(
                    pb::RecordInteraction { character, ..shared.clone() },
                    dice.with(&[("character", roll.get(place).copied())]),
                )
            };
            characters.into_iter().enumerate().map(each).collect()
        }
        Verb::Grant { characters, npc, trust, failure_bonus, last_contact, attempt_used } => {
            let npc = cx.npc(&npc)?;
            let last_contact_day = last_contact.map(|day| cx.past_day(&day)).transpose()?;
            let grant = |character| {
                just(pb::GrantContact {
                    character,
                    npc: npc.clone(),
                    trust,
                    failure_bonus,
                    last_contact_day,
                    attempt_used,
                })
            };
            cx.characters(&characters)?.into_iter().flat_map(grant).collect()
        }
        Verb::SetTrust { pair, trust, why } => just(for_pair!(SetTrust, cx, pair, trust, reason: why)),
        Verb::Decay { contacts, policy } => {
            let policy = match policy {
                Policy::Monthly => DecayPolicy::Monthly,
                Policy::Yearly => DecayPolicy::Yearly,
                Policy::Never => DecayPolicy::Never,
            };
            contacts.each(cx, |character, npc| pb::SetDecayPolicy { character, npc, policy: policy.into() })?
        }
        Verb::KeepInTouch(contacts) => contacts.each(cx, |character, npc| pb::KeepInTouch { character, npc })?,
        Verb::EndRelationship(pair) => just(for_pair!(EndRelationship, cx, pair)),
        Verb::Bail { pair, cost } => just(for_pair!(RectifyTrouble, cx, pair, cost)),
        Verb::Abandon(pair) => just(for_pair!(AbandonContact, cx, pair)),
        Verb::RestoreContact { pair, public } => just(for_pair!(RestoreContact, cx, pair, publicly_known: public)),
    })
}
