//! The fields of Contact Points in a form.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    console::hints::{Choice, FieldHints},
    pb::{self, Subjects},
    rulesets::points::{LEVEL_NAMES, connection, tables},
};

pub struct Part;

impl FieldHints for Part {
    fn help(&self, field: &str) -> Option<&'static str> {
        Some(match field {
            "knowledge" => "The trained skills, each with its further modifier, such as: Tactics +2",
            "talents" => "Each with its tree, such as: Presence (Influence)",
            "trainedSkills" | "feats" | "titles" => "With commas between them",
            _ => return None,
        })
    }

    fn is_rare(&self, message: &str, field: &str) -> bool {
        field == "storyFeat" && message != "ResolveStoryFeat"
    }

    fn choices(&self, message: &str, field: &str) -> Option<Vec<Choice>> {
        match (message, field) {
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
    fn sheet_sent_on_save(&self) -> Option<&'static str> {
        Some("pointsSheet")
    }
}
