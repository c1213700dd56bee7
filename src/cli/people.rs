//! The verbs about characters and NPCs.

use clap::{Args, Subcommand};
use heck::ToLowerCamelCase;

use super::{
    context::{Context, just},
    flags::{extended_names, unless_empty},
    help::example,
    out,
    rulesets::{Adjustment, CharacterSheet, NpcSheet, part},
};
use crate::{game::spelling::same, pb};

#[derive(Subcommand)]
pub enum Verb {
    /// Add a player character
    #[command(after_help = example("add-character Ama --level 3 --diplomacy 5"))]
    AddCharacter {
        name: String,
        /// [default: made from the name]
        #[arg(long)]
        id: Option<String>,
        /// [default: 1]
        #[arg(long)]
        level: Option<i32>,
        #[command(flatten)]
        sheet: CharacterSheet,
    },
    /// Change a character's name, level or sheet
    #[command(after_help = example("update-character ama --diplomacy 7"))]
    UpdateCharacter {
        character: String,
        #[arg(long)]
        name: Option<String>,
        /// A correction: nothing follows from it, as it would from level-up
        #[arg(long)]
        level: Option<i32>,
        /// A field to reset, such as wealth or feats
        #[arg(long, value_delimiter = ',', value_name = "FIELD")]
        clear: Vec<String>,
        #[command(flatten)]
        sheet: CharacterSheet,
    },
    /// Raise characters one level
    #[command(after_help = example("level-up all\nlevel-up ama --diplomacy 7"))]
    LevelUp {
        /// Names with commas between them, or "all"
        characters: String,
        #[command(flatten)]
        sheet: CharacterSheet,
    },
    /// Set a character's penalties or points outright
    #[command(after_help = example("adjust ama --trust-dc-penalty 0 --why \"the docks have forgotten\""))]
    Adjust {
        character: String,
        #[command(flatten)]
        values: Adjustment,
        /// The table reads it
        #[arg(long, value_name = "REASON")]
        why: String,
    },
    /// Take a character out of play, for death or retirement
    #[command(after_help = example("leave cy"))]
    Leave { character: String },
    /// Bring a character back into play
    #[command(after_help = example("return cy"))]
    Return { character: String },
    /// Add an NPC; the table learns of them when a character meets them
    #[command(after_help = example("add-npc \"Mira Voss\" --type Fence --level 5 --diplomacy 2 --skill Forgery=9"))]
    AddNpc {
        name: String,
        /// [default: made from the name]
        #[arg(long)]
        id: Option<String>,
        /// Only the GM reads these
        #[arg(long)]
        notes: Option<String>,
        #[command(flatten)]
        persona: PersonaFlags,
        #[command(flatten)]
        sheet: NpcSheet,
    },
    /// Change an NPC's name, description, tags, notes or sheet
    #[command(after_help = example("update-npc mira --skill Stealth=4\nupdate-npc mira --clear types --type Merchant"))]
    UpdateNpc {
        npc: String,
        #[arg(long)]
        name: Option<String>,
        /// Only the GM reads these
        #[arg(long)]
        notes: Option<String>,
        /// A field to reset, such as notes, tags, types or gear-value
        #[arg(long, value_delimiter = ',', value_name = "FIELD")]
        clear: Vec<String>,
        #[command(flatten)]
        persona: PersonaFlags,
        #[command(flatten)]
        sheet: NpcSheet,
    },
    /// Take out an NPC who was added by mistake, and whom nobody has met
    #[command(after_help = example("remove-npc mirra"))]
    RemoveNpc { npc: String },
    /// Merge a duplicate whom nobody has met into the NPC who stays
    #[command(after_help = example("merge-npc mira-2 mira"))]
    MergeNpc { duplicate: String, into: String },
    /// Mark an NPC available
    #[command(after_help = example("available mira"))]
    Available { npc: String },
    /// Mark an NPC unavailable, which cancels their tasks under way
    #[command(after_help = example("unavailable mira"))]
    Unavailable { npc: String },
}

#[derive(Args)]
pub struct PersonaFlags {
    /// The table reads it once they have met
    #[arg(long)]
    description: Option<String>,
    /// A tag to add, such as a faction or a district. The table reads it once they have met
    #[arg(long)]
    tag: Vec<String>,
    /// A tag to add that only the GM reads
    #[arg(long, value_name = "TAG")]
    secret_tag: Vec<String>,
}

impl PersonaFlags {
    fn persona(self, old: Option<&pb::Npc>, clear: &[String]) -> Option<pb::Persona> {
        let old = old.and_then(|row| row.persona.clone()).unwrap_or_default();
        unless_empty(pb::Persona {
            description: self.description.unwrap_or_default(),
            tags: extended_names(&old.tags, &self.tag, "tags", clear),
            secret_tags: extended_names(&old.secret_tags, &self.secret_tag, "secretTags", clear),
        })
    }
}

/// The API's paths for the fields named after `--clear`.
fn paths(clear: &[String], cx: &Context) -> anyhow::Result<Vec<String>> {
    let part = part(cx)?;
    let path = |word: &String| {
        if word == "notes" || word.contains('.') {
            return word.clone();
        }
        if ["description", "tags", "secret-tags"].contains(&word.as_str()) {
            return format!("persona.{}", word.to_lower_camel_case());
        }
        let field = part.clear_words.iter().find(|(known, _)| known == word).map(|(_, field)| (*field).to_owned());
        format!("{}.{}", part.sheet, field.unwrap_or_else(|| word.to_lower_camel_case()))
    };
    Ok(clear.iter().map(path).collect())
}

pub fn plan(verb: Verb, cx: &Context) -> anyhow::Result<Vec<pb::Step>> {
    Ok(match verb {
        Verb::AddCharacter { name, id, level, sheet } => {
            let command = pb::AddCharacter { character: id.unwrap_or_default(), name, level, ..Default::default() };
            just(sheet.put_in(command, None, &[]))
        }
        Verb::UpdateCharacter { character, name, level, clear, sheet } => {
            let character = cx.character(&character)?;
            let old = cx.character_row(&character)?;
            let clear = paths(&clear, cx)?;
            let name = name.unwrap_or_default();
            let command = pb::UpdateCharacter { character, name, level, clear: clear.clone(), ..Default::default() };
            just(sheet.put_in(command, old.as_ref(), &clear))
        }
        Verb::LevelUp { characters, sheet } => {
            let characters = cx.characters(&characters)?;
            let state = cx.state(pb::StatePart::default().characters(&characters))?;
            let level_up = |character: String| {
                let old = state.character_row(&character);
                just(sheet.put_in(pb::LevelUp { character, ..Default::default() }, old, &[]))
            };
            characters.into_iter().flat_map(level_up).collect()
        }
        Verb::Adjust { character, values, why } => {
            let mut command =
                pb::AdjustCharacter { character: cx.character(&character)?, reason: why, ..Default::default() };
            values.put_in(&mut command);
            just(command)
        }
        Verb::Leave { character } => {
            just(pb::SetCharacterActive { character: cx.character(&character)?, active: false })
        }
        Verb::Return { character } => {
            just(pb::SetCharacterActive { character: cx.character(&character)?, active: true })
        }
        Verb::AddNpc { name, id, notes, persona, sheet } => {
            let command = pb::AddNpc {
                persona: persona.persona(None, &[]),
                npc: id.unwrap_or_default(),
                name,
                notes: notes.unwrap_or_default(),
                ..Default::default()
            };
            just(sheet.put_in(command, None, &[], cx))
        }
        Verb::UpdateNpc { npc, name, notes, clear, persona, sheet } => {
            let npc = cx.npc(&npc)?;
            let state = cx.state(pb::StatePart::default().npcs([&npc]))?;
            let old = state.npc_row(&npc);
            let clear = paths(&clear, cx)?;
            let command = pb::UpdateNpc {
                persona: persona.persona(old, &clear),
                npc,
                name: name.unwrap_or_default(),
                notes: notes.unwrap_or_default(),
                clear: clear.clone(),
                ..Default::default()
            };
            just(sheet.put_in(command, old, &clear, cx))
        }
        Verb::RemoveNpc { npc } => just(pb::RemoveNpc { npc: cx.npc(&npc)?, merge_into: String::new() }),
        Verb::MergeNpc { duplicate, into } => {
            just(pb::RemoveNpc { npc: cx.npc(&duplicate)?, merge_into: cx.npc(&into)? })
        }
        Verb::Available { npc } => just(pb::SetNpcAvailability { npc: cx.npc(&npc)?, available: true }),
        Verb::Unavailable { npc } => just(pb::SetNpcAvailability { npc: cx.npc(&npc)?, available: false }),
    })
}

pub async fn run(verb: Verb, cx: &Context) -> anyhow::Result<()> {
    let is_borne = |kind, name: &str| {
        let found = cx.look_up(kind, name, cx.outline.sequence);
        // If the name is at fault, the command's own refusal says so better.
        found.is_ok_and(|found| found.candidates.iter().any(|row| same(&row.name, name)))
    };
    let is_namesake = match &verb {
        Verb::AddCharacter { name, .. } => is_borne(pb::NameKind::Character, name),
        Verb::AddNpc { name, .. } => is_borne(pb::NameKind::Npc, name),
        _ => false,
    };
    let events = cx.run(plan(verb, cx)?).await?;
    if let Some(added) = events.first().map(pb::Event::subjects).filter(|_| is_namesake) {
        out::warn(&format!(
            "another has that name, so this one goes by the id {}{}; `undo` takes them out again",
            added.character, added.npc
        ));
    }
    Ok(())
}
