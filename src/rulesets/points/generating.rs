//! Rolling up an NPC (P18 to P22). The NPC and the dice are the GM's secret.

use super::{
    Plan, Play, Scene,
    tables::{BRANCHES, Influence, TYPE_ROLL},
};
use crate::{
    error::Result,
    game::die_id::Check,
    game::npcs,
    id::NpcId,
    limits,
    pb::{self, Capability},
    require,
};

const ALIEN: &str = "Alien";

pub fn generate(scene: Scene, command: &pb::GenerateNpc) -> Result<Plan> {
    let id = NpcId::parse(&command.npc)?;
    let name = limits::required_name("name", &command.name)?;
    let year = limits::optional("year", command.year, limits::YEAR)?;
    let given_species = limits::name("species", command.species.trim())?;
    let service_branch = limits::name("serviceBranch", command.service_branch.trim())?;
    require!(
        year.is_some() || !given_species.is_empty(),
        MissingField,
        "year is required, since there is no calendar; or give a species"
    );
    let capability = match command.capability {
        0 => Capability::Specialist,
        given => limits::choice("capability", given)?,
    };
    npcs::check_free(scene, &id)?;
    Ok(Plan::new(move |play| {
        let species =
            year.filter(|_| given_species.is_empty()).map_or(given_species, |year| species(play, &id, year).into());
        let needs_gm = species == ALIEN;
        let mut npc =
            pb::NpcGenerated { npc: (&id).into(), name, species, service_branch, needs_gm, ..Default::default() };
        let mut sheet = pb::NpcPointsSheet { capability: Some(capability.into()), ..Default::default() };
        while roll_type(play, &id, &mut npc, &mut sheet) {}
        play.confide(pb::NpcGenerated { points_sheet: Some(sheet), ..npc });
    }))
}

fn roll(play: &mut Play, name: &str, sides: i32, id: &NpcId, purpose: &str) -> i32 {
    play.roll(name, sides, id, purpose, Check::GENERATING)
}

/// The later the year, the more kinds of alien there are to meet (P18).
fn species(play: &mut Play, id: &NpcId, year: i32) -> &'static str {
    if year < 2017 || roll(play, "species", 100, id, "species") <= 90 {
        return "Human";
    }
    match year {
        ..=2024 => "Teuthidoid",
        2025..=2029 if roll(play, "alien", 2, id, "species") == 1 => "Teuthidoid",
        2025..=2029 => "Proximan",
        _ => ALIEN,
    }
}

/// Rolls one type, and says whether to roll another (P19 to P21).
fn roll_type(play: &mut Play, id: &NpcId, npc: &mut pb::NpcGenerated, sheet: &mut pb::NpcPointsSheet) -> bool {
    let total: i32 = [10, 10, 4, 4].map(|sides| roll(play, &format!("type/d{sides}"), sides, id, "type")).iter().sum();
    let row = TYPE_ROLL[(total.clamp(4, 28) - 4) as usize];
    if sheet.types.iter().any(|name| name == row.name) {
        return true;
    }
    sheet.types.push(row.name.into());
    let influence = match row.influence {
        Influence::Roll { sides, plus } => roll(play, &format!("influence/d{sides}"), sides, id, "influence") + plus,
        Influence::Gm => 0,
    };
    sheet.influence = Some(sheet.influence().max(influence));
    npc.needs_gm |= row.influence == Influence::Gm;
    if row.name == "Military" && npc.service_branch.is_empty() {
        npc.service_branch = BRANCHES[roll(play, "branch", 6, id, "service branch").clamp(1, 6) as usize - 1].into();
    }
    row.again
}
