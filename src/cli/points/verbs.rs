//! The verbs of Contact Points.

use anyhow::Context as _;
use clap::Subcommand;

use super::flags::{Origin, capability};
use crate::cli::{
    context::{Context, just},
    flags::{DiceArgs, ModifierArgs, PairArgs, d20, each, for_pair},
    help::example,
};
use crate::{
    exchange::typed,
    pb::{self, Capability, Disposition},
};

fn disposition(text: &str) -> Result<Disposition, String> {
    let found = Disposition::from_str_name(&format!("DISPOSITION_{}", text.to_uppercase()));
    found
        .filter(|found| *found != Disposition::Unspecified)
        .ok_or_else(|| "write hostile, unfriendly, indifferent, friendly, helpful or ally".into())
}

#[derive(Subcommand)]
pub enum Verb {
    /// Record how an NPC stands at the end of a job
    #[command(after_help = example("encounter all okafor helpful"))]
    Encounter {
        /// Names with commas between them, or "all"
        characters: String,
        npc: String,
        /// hostile, unfriendly, indifferent, friendly, helpful or ally
        #[arg(value_parser = disposition)]
        disposition: Disposition,
        /// The NPC did not contribute to the job
        #[arg(long)]
        no_contribution: bool,
        /// The story feat that the NPC is bound to. The table reads it
        #[arg(long, value_name = "FEAT")]
        story_feat: Option<String>,
        /// Offer the contact at once, without waiting for a level
        #[arg(long)]
        offer_now: bool,
    },
    /// Resolve a story feat, which frees the NPCs bound to it
    #[command(after_help = example("resolve-feat ama Nemesis"))]
    ResolveFeat { character: String, story_feat: String },
    /// Buy a contact who is on offer
    #[command(visible_alias = "acquire", after_help = example("buy ama okafor --level 2"))]
    Buy {
        #[command(flatten)]
        pair: PairArgs,
        /// 1 information, 2 favors, 3 field assistance
        #[arg(long, default_value_t = 1)]
        level: i32,
        /// [default: the NPC's own]
        #[arg(long = "type", value_name = "TYPE")]
        types: Vec<String>,
        /// [default: the NPC's own]
        #[arg(long)]
        influence: Option<i32>,
        /// A close relative, whom the level 3 cap does not count
        #[arg(long)]
        relative: bool,
    },
    /// Give a character a free level 2 contact from their backstory
    #[command(after_help = example("backstory ama aunt --relative"))]
    Backstory {
        #[command(flatten)]
        pair: PairArgs,
        /// A close relative, whom the level 3 cap does not count
        #[arg(long)]
        relative: bool,
    },
    /// Enter a contact that a character had before the ledger, for free
    #[command(after_help = example("grant-connection ama okafor --level 2"))]
    GrantConnection {
        #[command(flatten)]
        pair: PairArgs,
        /// 1 information, 2 favors, 3 field assistance
        #[arg(long)]
        level: i32,
        /// A close relative, whom the level 3 cap does not count
        #[arg(long)]
        relative: bool,
        /// [default: the NPC's own]
        #[arg(long = "type", value_name = "TYPE")]
        types: Vec<String>,
        /// [default: the NPC's own]
        #[arg(long)]
        influence: Option<i32>,
        /// Even if the character holds all the level 3 contacts that they may
        #[arg(long)]
        past_cap: bool,
    },
    /// Raise a contact one level, for 1 point
    #[command(after_help = example("deepen ama okafor"))]
    Deepen(PairArgs),
    /// Change a contact's types or influence; a rise is charged
    #[command(after_help = example("revise-contact ama okafor --influence 6"))]
    ReviseContact {
        #[command(flatten)]
        pair: PairArgs,
        /// All of the contact's types
        #[arg(long = "type", value_name = "TYPES")]
        types: Vec<String>,
        #[arg(long)]
        influence: Option<i32>,
    },
    /// Retire a contact, with no refund
    #[command(after_help = example("retire ama okafor"))]
    Retire(PairArgs),
    /// Give or take hero points
    #[command(after_help = example("hero-points all 1\nhero-points ama -1"))]
    HeroPoints {
        /// Names with commas between them, or "all"
        characters: String,
        #[arg(allow_negative_numbers = true)]
        change: i32,
    },
    /// Ask a contact for information
    #[command(after_help = example("info ama okafor \"who makes this drug?\" --skill \"Life Sciences\" --dc 15"))]
    Info {
        #[command(flatten)]
        pair: PairArgs,
        /// The table reads it
        question: String,
        /// A Knowledge skill in which the NPC is trained. Only the GM reads it
        #[arg(long)]
        skill: String,
        #[arg(long)]
        dc: i32,
        /// The contact's physical d20
        #[arg(long, value_parser = d20(), value_name = "FACE")]
        roll: Option<i32>,
    },
    /// Ask a contact of level 2 or more for a service
    #[command(after_help = example("service ama okafor \"patch Bo up, no questions\""))]
    Service {
        #[command(flatten)]
        pair: PairArgs,
        /// The table reads it
        description: String,
        /// The contact's type that it falls under [default: their only one]
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<String>,
    },
    /// Mark an answer or a service as delivered
    #[command(after_help = example("delivered ama okafor \"a lab on the outer ring\""))]
    Delivered {
        #[command(flatten)]
        pair: PairArgs,
        /// The table reads it
        answer: Option<String>,
        /// More about the answer, which only the GM reads
        #[arg(long, value_name = "TEXT")]
        gm: Option<String>,
        /// The session in which it was asked [default: that of the oldest open one]
        #[arg(long)]
        session: Option<i32>,
    },
    /// Spend a hero point to call a level 3 contact into the field
    #[command(after_help = example("call ama tal"))]
    Call(PairArgs),
    /// Roll for a character's waiting call, or rule the contact unavailable
    #[command(after_help = example("resolve-call ama --roll 12"))]
    ResolveCall {
        character: String,
        /// The contact can't come, and the hero point returns
        #[arg(long)]
        unavailable: bool,
        /// The character's physical d20
        #[arg(long, value_parser = d20(), value_name = "FACE")]
        roll: Option<i32>,
        #[command(flatten)]
        modifier: ModifierArgs,
    },
    /// Roll up an NPC
    #[command(after_help = example("generate \"Juno Park\" --year 2027 --capability expert"))]
    Generate {
        name: String,
        /// The in-world year, which decides the species [default: the calendar's]
        #[arg(long)]
        year: Option<i32>,
        #[command(flatten)]
        origin: Origin,
        /// specialist, expert or special
        #[arg(long, value_parser = capability, default_value = "specialist")]
        capability: Capability,
        /// [default: made from the name]
        #[arg(long)]
        id: Option<String>,
        #[command(flatten)]
        dice: DiceArgs,
    },
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    let rolling =
        |command: pb::command::Kind, name, face| vec![pb::Step::of(command, DiceArgs::default().with(&[(name, face)]))];
    Ok(match verb {
        Verb::Encounter { characters, npc, disposition, no_contribution, story_feat, offer_now } => {
            let npc = cx.npc(&npc)?;
            let story_feat = story_feat.unwrap_or_default();
            let shared = pb::RecordEncounter {
                character: String::new(),
                npc,
                disposition: disposition.into(),
                contributed: !no_contribution,
                story_feat,
                offer_now,
            };
            cx.characters(&characters)?
                .into_iter()
                .flat_map(|character| just(pb::RecordEncounter { character, ..shared.clone() }))
                .collect()
        }
        Verb::ResolveFeat { character, story_feat } => {
            just(pb::ResolveStoryFeat { character: cx.character(&character)?, story_feat })
        }
        Verb::Buy { pair, level, types, influence, relative } => {
            just(for_pair!(AcquireContact, cx, pair, level, types: each(&types, typed::types), influence, relative))
        }
        Verb::Backstory { pair, relative } => just(for_pair!(GrantBackstoryContact, cx, pair, relative)),
        Verb::GrantConnection { pair, level, relative, types, influence, past_cap } => {
            let types = each(&types, typed::types);
            just(for_pair!(GrantConnection, cx, pair, level, relative, types, influence, past_cap))
        }
        Verb::Deepen(pair) => just(for_pair!(DeepenContact, cx, pair)),
        Verb::ReviseContact { pair, types, influence } => {
            just(for_pair!(ReviseContact, cx, pair, types: each(&types, typed::types), influence))
        }
        Verb::Retire(pair) => just(for_pair!(RetireContact, cx, pair)),
        Verb::HeroPoints { characters, change } => cx
            .characters(&characters)?
            .into_iter()
            .flat_map(|character| just(pb::AdjustHeroPoints { character, change }))
            .collect(),
        Verb::Info { pair, question, skill, dc, roll } => {
            rolling(for_pair!(RequestInformation, cx, pair, skill, dc: Some(dc), question).into(), "contact", roll)
        }
        Verb::Service { pair, description, kind } => {
            let (character, npc) = cx.pair(&pair)?;
            let state = cx.state(pb::StatePart::of(&["connections"]).pair(&character, &npc))?;
            let types = state.connections.first().map_or(&[][..], |row| &row.types);
            anyhow::ensure!(
                kind.is_some() || types.len() < 2,
                "say which type the service falls under: --type {}",
                types.join(" or --type ")
            );
            // With no connection at all, the server says so better than a missing type would.
            let r#type = kind.or_else(|| types.first().cloned()).unwrap_or_else(|| "typed".into());
            just(pb::RequestService { character, npc, r#type, description })
        }
        Verb::Delivered { pair, answer, gm, session } => {
            let (character, npc) = cx.pair(&pair)?;
            let state = cx.state(pb::StatePart::of(&["inquiries"]).pair(&character, &npc))?;
            let open = state.inquiries.iter().find(|row| !row.delivered);
            let session = session
                .or(open.map(|row| row.session))
                .context("they have no open inquiry; `status` lists those that are")?;
            just(pb::MarkDelivered {
                character,
                npc,
                session,
                answer: answer.unwrap_or_default(),
                gm_text: gm.unwrap_or_default(),
            })
        }
        Verb::Call(pair) => just(for_pair!(DeclareActivation, cx, pair)),
        Verb::ResolveCall { character, unavailable, roll, modifier } => {
            let command = pb::ResolveActivation {
                character: cx.character(&character)?,
                unavailable,
                modifier: modifier.modifier,
                modifier_reason: modifier.why,
            };
            rolling(command.into(), "character", roll)
        }
        Verb::Generate { name, year, origin, capability, id, dice } => {
            let command = pb::GenerateNpc {
                npc: id.unwrap_or_default(),
                name,
                year,
                capability: capability.into(),
                species: origin.species,
                service_branch: origin.branch,
            };
            vec![pb::Step::of(command, dice.dice)]
        }
    })
}
