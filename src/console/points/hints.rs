//! The fields of Contact Points in a form.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    console::hints::{Choice, FieldHints},
    game::spec::Situation,
    pb::{self, Subjects},
    rulesets::points::{LEVEL_NAMES, connection, open_prices, tables},
    wording::phrases::count,
};

pub struct Part;

fn row(pair: Situation<'_>) -> Option<&pb::Connection> {
    connection(pair.state, pair.character, pair.npc)
}

impl FieldHints for Part {
    fn label(&self, field: &str) -> Option<&'static str> {
        Some(match field {
            "change" => "Hero points to give",
            "contributed" => "They contributed to the job",
            "offerNow" => "Offer them now",
            "pastCap" => "Even past the limit on level 3 contacts",
            "relative" => "A close relative",
            "unavailable" => "They can't come",
            _ => return None,
        })
    }
    fn help(&self, field: &str) -> Option<&'static str> {
        Some(match field {
            "knowledge" => "The trained skills, each with its further modifier, such as: Tactics +2",
            "talents" => "Each with its tree, such as: Presence (Influence)",
            "trainedSkills" | "feats" | "titles" => "With commas between them",
            "contributed" | "influence" | "pastCap" => "",
            "relative" => "They don't count against the limit on level 3 contacts.",
            "offerNow" => "Without waiting for the next level.",
            "unavailable" => "Nothing is rolled, and the hero point returns.",
            _ => return None,
        })
    }

    fn is_ruled_out(&self, message: &str, field: &str, pair: Situation) -> bool {
        let has_own = |row: &pb::Connection| match field {
            "types" => !row.types.is_empty(),
            "influence" => row.influence > 0 || row.has_no_influence,
            _ => false,
        };
        message == "AcquireContact" && !pair.is_gm && row(pair).is_some_and(has_own)
    }

    fn is_rare(&self, message: &str, field: &str) -> bool {
        let is_own_terms = message == "GrantConnection" && ["types", "influence", "pastCap"].contains(&field);
        is_own_terms || (field == "storyFeat" && message != "ResolveStoryFeat")
    }

    fn choices(&self, message: &str, field: &str, pair: Option<Situation>) -> Option<Vec<Choice>> {
        let known = pair.and_then(|pair| Some((pair, row(pair)?)));
        match (message, field) {
            ("AcquireContact", "level") if let Some((pair, row)) = known => {
                let choice = |price: pb::Price| {
                    let name = LEVEL_NAMES.get(price.level as usize - 1).unwrap_or(&"").to_lowercase();
                    Choice::new(
                        &price.level.to_string(),
                        &format!("{} {name}: {}", price.level, count(price.cost, "point")),
                    )
                };
                Some(open_prices(pair.state, row, pair.is_gm).into_iter().map(choice).collect())
            }
            ("AcquireContact", "types") if known.is_some_and(|(pair, _)| !pair.is_gm) => {
                Some(tables::types().into_iter().map(|name| Choice::new(name, name)).collect())
            }
            ("RequestService", "type") if let Some((_, row)) = known => {
                Some(row.types.iter().map(|name| Choice::new(name, name)).collect())
            }
            ("AcquireContact" | "GrantConnection", "level") => {
                Some(Choice::numbered(1, &LEVEL_NAMES.map(str::to_lowercase)))
            }
            (_, "influence") => {
                Some([Choice::new("", "Not given")].into_iter().chain(Choice::numbered(0, &tables::REACH)).collect())
            }
            _ => None,
        }
    }

    fn suggestions(&self, state: &pb::State, field: &str) -> Vec<String> {
        match field {
            "types" | "type" => tables::types().into_iter().map(String::from).collect(),
            "storyFeat" => {
                state.connections.iter().map(|row| row.story_feat.clone()).filter(|feat| !feat.is_empty()).collect()
            }
            _ => Vec::new(),
        }
    }

    fn skills<'a>(&self, npc: &'a pb::Npc) -> Option<&'a BTreeMap<String, i32>> {
        npc.points_sheet.as_ref().map(|sheet| &sheet.knowledge)
    }

    fn edited_row(&self, state: &pb::State, command: &str, subjects: Subjects) -> Option<Value> {
        let row = connection(state, subjects.character, subjects.npc);
        row.filter(|_| command == pb::ReviseContact::JSON_NAME).map(|row| json!(row))
    }

    /// Saving an NPC is the GM's word that they are detailed, and it is the sheet that says so.
    fn sheet_sent_on_save(&self, state: &pb::State, command: &str, npc: &str) -> Option<&'static str> {
        let needs_details = state.npc_row(npc).is_some_and(|row| row.needs_gm);
        (command == pb::UpdateNpc::JSON_NAME && needs_details).then_some("pointsSheet")
    }
}
