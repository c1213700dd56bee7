//! The fields of Trust and Risk in a form.

use std::collections::BTreeMap;

use maud::{Markup, html};
use serde_json::{Value, json};

use crate::{
    console::{
        hints::{Choice, FieldHints},
        pickers,
    },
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
            "minimumRiskSparesRefusal" => "Minimum Risk spares refusal",
            "takeTen" => "Take 10",
            "loanValue" => "Loan",
            _ => return None,
        })
    }

    fn help(&self, field: &str) -> Option<&'static str> {
        (field == "skills").then_some("Such as: Stealth +3, Forgery +9")
    }

    fn is_rare(&self, _: &str, field: &str) -> bool {
        RARE.contains(&field)
    }

    fn choices(&self, _: &str, field: &str) -> Option<Vec<Choice>> {
        (field == "trust").then(|| Choice::numbered(1, &Trust::NAMES))
    }

    fn suggestions(&self, _: &pb::State, field: &str) -> Vec<String> {
        let types = tables::TYPES.iter().flat_map(|(_, types)| *types);
        if field == "types" { types.map(|name| (*name).into()).collect() } else { Vec::new() }
    }

    fn control(&self, state: &pb::State, field: &str, name: &str, value: &str) -> Option<Markup> {
        match field {
            "risk" => Some(risk_guide(name, value)),
            "aid" => Some(pickers::ticks(state, name, "Aid: each who makes DC 10 adds 2", value)),
            _ => None,
        }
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
