//! The fields of Trust and Risk in a form.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde_json::{Value, json};

use crate::{
    console::hints::{Choice, Emptied, FieldHints},
    game::spec::Situation,
    pb::{self, Subjects},
    rulesets::trust::{Trust, tables},
};

pub struct Part;

const RARE: &[&str] = &[
    "skipCheck", "takeTen", "speaker", "aid", "failureBonus", "lastContactDay", "attemptUsed", "gmModifier", "stages",
    "loanValue", "skillBonus", "weeks", "favor",
];

impl FieldHints for Part {
    fn label(&self, field: &str) -> Option<&'static str> {
        Some(match field {
            "cr" => "CR",
            "gmModifier" => "GM modifier",
            "trustDcPenalty" => "Trust DC penalty",
            "futureTrustPenalty" => "Future Trust penalty",
            "minimumRisk" => "Minimum Risk",
            "profound" => "A profound moment",
            "skipCheck" => "Skip the check",
            "failureBonus" => "Past failures",
            "lastContactDay" => "Last contact",
            "attemptUsed" => "This level's check is spent",
            "policy" => "Check for decay",
            "aid" => "Aid: each who makes DC 10 adds 2",
            "takeTen" => "Take 10",
            "loanValue" => "Loan",
            _ => return None,
        })
    }

    fn help(&self, field: &str) -> Option<&'static str> {
        Some(match field {
            "skills" => "Such as: Stealth +3, Forgery +9",
            "skillBonus" => "Empty, it is the NPC's own bonus. Only the GM sees it.",
            "cost" => "In gold, in place of the usual cost, as for a jailbreak.",
            "wealth" | "gearValue" => "In gold. Empty, it goes by the level.",
            "trust" | "risk" | "attemptUsed" => "",
            _ => return None,
        })
    }

    fn is_rare(&self, message: &str, field: &str) -> bool {
        // A debt is as often a favor as money.
        RARE.contains(&field) && message != "RecordDebt"
    }

    fn emptied(&self, message: &str, field: &str) -> Option<Emptied> {
        match (message, field) {
            ("ReviseTask", "favor" | "skillBonus") => Some(Emptied::Cleared),
            ("ReviseTask", "cr" | "gmModifier" | "weeks" | "extraTime" | "price" | "loanValue") => Some(Emptied::Zero),
            _ => None,
        }
    }

    fn choices(&self, _: &str, field: &str, _: Option<Situation>) -> Option<Vec<Choice>> {
        (field == "trust").then(|| Choice::numbered(1, &Trust::NAMES))
    }

    fn suggestions(&self, _: &pb::State, field: &str) -> Vec<String> {
        let types = tables::TYPES.iter().flat_map(|(_, types)| *types);
        if field == "types" { types.map(|name| (*name).into()).collect() } else { Vec::new() }
    }

    fn control(&self, field: &str, name: &str, value: &str) -> Option<Markup> {
        (field == "risk").then(|| risk_guide(name, value))
    }

    fn skills<'a>(&self, npc: &'a pb::Npc) -> Option<&'a BTreeMap<String, i32>> {
        npc.trust_sheet.as_ref().map(|sheet| &sheet.skills)
    }

    fn edited_row(&self, state: &pb::State, command: &str, subjects: Subjects) -> Option<Value> {
        let task = state.tasks.iter().find(|row| row.id == subjects.task);
        task.filter(|_| command == pb::ReviseTask::JSON_NAME).map(|row| json!(row))
    }
}

fn risk_guide(name: &str, chosen: &str) -> Markup {
    html! {
        fieldset.wide.risks {
            legend { "Risk" }
            @for row in tables::risk_guide() {
                label {
                    input type="radio" name=(name) value=(row.risk) checked[row.risk.to_string() == chosen];
                    strong { (row.risk) " " (row.name) }
                    span { (row.examples) small { "If it goes badly: " (row.stakes) } }
                }
            }
        }
    }
}
