//! Actors that Foundry VTT exports. They store no totals, so each game system's reader works them out.

use serde_json::Value;

use super::{json::text, pf1, swse};
use crate::{error::Result, game::imported::ImportedSheet, limits, refusal, require};

/// As a tree in memory, JSON takes many times its size. Real actors with every spell are a few MiB.
const MOST_BYTES: usize = 16 << 20;
const MOST_ITEMS: usize = 5_000;

pub fn read(file: &str) -> Result<Vec<ImportedSheet>> {
    require!(file.len() <= MOST_BYTES, TooLarge, "the JSON is larger than the limit of {} MiB", MOST_BYTES >> 20);
    let json: Value =
        serde_json::from_str(file).map_err(|error| refusal!(InvalidFile, "the JSON can't be read: {error}"))?;
    let actors = json.as_array().map_or(std::slice::from_ref(&json), Vec::as_slice);
    limits::list("the file's characters", actors.len())?;
    require!(!actors.is_empty(), InvalidFile, "the JSON lists no actor");
    actors.iter().map(read_actor).collect()
}

fn read_actor(actor: &Value) -> Result<ImportedSheet> {
    let systems = ["/_stats/systemId", "/_stats/exportSource/systemId", "/flags/exportSource/system"];
    let system = systems.iter().find_map(|path| actor.pointer(path)?.as_str());
    let system = system.filter(|_| actor["system"].is_object()).ok_or_else(|| {
        refusal!(InvalidFile, "this JSON is not an actor exported from Foundry 10 or later, which has _stats.systemId")
    })?;
    let items = actor["items"].as_array().map_or(0, Vec::len);
    require!(items <= MOST_ITEMS, TooLarge, "the actor has more than {MOST_ITEMS} items");
    let name = text(&actor["name"]).trim();
    let kind = text(&actor["type"]).trim();
    // Every other type makes an NPC, so one that was mistyped must not pass for one.
    let is_a_type = kind.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-');
    require!(is_a_type, InvalidFile, "the actor's type {kind:?} is not one of Foundry's, such as character or npc");
    let is_npc = !kind.eq_ignore_ascii_case("character")
        || actor["system"]["isNPC"] == true
        || actor["system"]["settings"]["isNPC"] == true;
    let mut sheet =
        ImportedSheet { name: limits::required_name("the actor's name", name)?, is_npc, ..Default::default() };
    match system {
        "pf1" => pf1::read(actor, &mut sheet),
        "swse" => swse::read(actor, &mut sheet),
        other => {
            return Err(refusal!(InvalidFile, "the actor is of the game system {other:?}; pf1 and swse can be read"));
        }
    }
    Ok(sheet)
}
