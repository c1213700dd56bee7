//! Forms, drawn from the descriptors of their messages. The comments in the `.proto` files are their help.

use maud::{Markup, html};
use prost_reflect::{FieldDescriptor, FileDescriptor, Kind as Type, MessageDescriptor};
use serde_json::Value;

use super::{fields::label, page::Page, parts};
use crate::{
    access::GM_ONLY_FIELDS,
    exchange::cells::write_bonuses,
    pb,
    rules::{points, trust},
};

/// Fields that most uses leave alone.
const RARE: [&str; 17] = [
    "skipCheck", "takeTen", "speaker", "aid", "modifier", "modifierReason", "failureBonus", "lastContactDay",
    "attemptUsed", "gmModifier", "stages", "loanValue", "skillBonus", "weeks", "favor", "storyFeat", "clear",
];
const LONG: [&str; 6] = ["notes", "note", "claim", "question", "answer", "reason"];

fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    let locations = file.file_descriptor_proto().source_code_info.iter().flat_map(|info| &info.location);
    let found =
        locations.into_iter().find(|location| location.path == path).map(|location| location.leading_comments());
    found.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What a command does, without the parts that are for programmers.
pub fn about(message: &MessageDescriptor) -> String {
    let comment = comment(&message.parent_file(), message.path());
    [" Rolls `", " A player may", " The fields are", " Negotiate comes"]
        .iter()
        .fold(&*comment, |text, cut| text.split(cut).next().unwrap_or(text))
        .to_owned()
}

pub struct Form<'a> {
    pub page: &'a Page,
    /// Makes its element ids its own, where a page has several forms.
    pub id: &'a str,
    /// What its fields' names start with.
    pub prefix: &'a str,
    /// The message as JSON, with the values to start from.
    pub values: &'a Value,
    /// Fields to leave out.
    pub without: &'a [&'a str],
}

impl Form<'_> {
    /// The usual fields, and then the rare ones folded away with `more`.
    pub fn fields(&self, message: &MessageDescriptor, more: Option<Markup>) -> Markup {
        let (rare, usual): (Vec<_>, Vec<_>) = self.shown(message).partition(|field| self.is_rare(field));
        let is_filled = rare.iter().any(|field| !self.values[field.json_name()].is_null());
        html! {
            div.fields { @for field in &usual { (self.field(field, "", self.values)) } }
            @if !rare.is_empty() || more.is_some() {
                details open[is_filled] {
                    summary { "More options" }
                    div.fields { @for field in &rare { (self.field(field, "", self.values)) } @if let Some(more) = more { (more) } }
                }
            }
        }
    }

    /// The named fields, in that order.
    pub fn only(&self, message: &MessageDescriptor, names: &[&str]) -> Markup {
        html! { @for field in names.iter().filter_map(|name| message.get_field_by_json_name(name)) { (self.field(&field, "", self.values)) } }
    }

    fn is_rare(&self, field: &FieldDescriptor) -> bool {
        (RARE.contains(&field.json_name()) && field.parent_message().name() != "ResolveStoryFeat") || is_new_id(field)
    }

    fn shown(&self, message: &MessageDescriptor) -> impl Iterator<Item = FieldDescriptor> {
        let others: &[&str] = if self.page.is_trust() {
            &["pointsSheet", "contactPoints", "pointsAtFirstLevel"]
        } else {
            &[
                "trustSheet", "trustDcPenalty", "futureTrustPenalty", "tiesGoToCharacter", "minimumRiskSparesRefusal",
                "decayMonthDays", "decayYearDays",
            ]
        };
        let is_shown = move |field: &FieldDescriptor| {
            let name = field.json_name();
            !others.contains(&name)
                && !self.without.contains(&name)
                && (self.page.caller.is_gm() || !GM_ONLY_FIELDS.contains(&name))
        };
        message.fields().filter(is_shown).collect::<Vec<_>>().into_iter()
    }

    fn field(&self, field: &FieldDescriptor, path: &str, values: &Value) -> Markup {
        let (json_name, value) = (field.json_name(), &values[field.json_name()]);
        let name = format!("{}{path}{json_name}", self.prefix);
        let (id, help) = (format!("{}-{name}", self.id), help(field));
        let label = if is_new_id(field) { "Id".to_owned() } else { label(field) };
        let (text, described) = (text_of(value), (!help.is_empty()).then(|| format!("{id}-help")));
        let help = html! { @if let Some(id) = &described { small id=(id) { (help) } } };
        match field.kind() {
            Type::Message(inner) if !field.is_list() && !field.is_map() => {
                html! { @for field in self.shown(&inner) { (self.field(&field, &format!("{path}{json_name}."), value)) } }
            }
            Type::Bool => html! {
                div.field.wide {
                    input type="hidden" name=(name) value="false";
                    label.tick { input type="checkbox" name=(name) value="true" checked[value == true] aria-describedby=[&described]; span { (label) } }
                    (help)
                }
            },
            _ if json_name == "risk" => risk_guide(&name, &text),
            _ if json_name == "aid" => html! {
                fieldset.wide.ticks {
                    legend { "Aid: each who makes DC 10 adds 2" }
                    @for (id, who) in parts::characters(&self.page.state) {
                        label.tick { input type="checkbox" name=(name) value=(id) checked[text.split(", ").any(|aids| aids == id)]; span { (who) } }
                    }
                }
            },
            _ => {
                let (choices, suggestions) = (self.choices(field, &text), self.suggestions(field));
                let is_wide = LONG.contains(&json_name)
                    || field.is_list()
                    || field.is_map()
                    || ["description", "name", "favor"].contains(&json_name);
                html! {
                    div.field.wide[is_wide] {
                        label for=(id) { (label) }
                        @if let Some(choices) = choices {
                            select id=(id) name=(name) aria-describedby=[&described] {
                                @for (value, shown) in choices { option value=(value) selected[value == text] { (shown) } }
                            }
                        } @else if LONG.contains(&json_name) {
                            textarea id=(id) name=(name) rows="2" aria-describedby=[&described] { (text) }
                        } @else {
                            @let list = (!suggestions.is_empty()).then(|| format!("{id}-list"));
                            @let is_number = field.kind() == Type::Int32 && !json_name.ends_with("Day");
                            input id=(id) name=(name) value=(text) type=(if is_number { "number" } else { "text" }) autocomplete="off" list=[&list] aria-describedby=[&described];
                            @if let Some(list) = list { datalist id=(list) { @for word in suggestions { option value=(word) {} } } }
                        }
                        (help)
                    }
                }
            }
        }
    }

    /// The values that a field may take, with their names, if they can be listed.
    fn choices(&self, field: &FieldDescriptor, current: &str) -> Option<Vec<(String, String)>> {
        let (state, owner) = (&self.page.state, field.parent_message().name().to_owned());
        let owned = |(value, name): (&str, &str)| (value.to_owned(), name.to_owned());
        let numbered = |from: i32, names: &[&str]| {
            (from..).zip(names).map(|(n, name)| (n.to_string(), format!("{n} {name}"))).collect::<Vec<_>>()
        };
        let mut choices: Vec<(String, String)> = match (field.kind(), field.json_name()) {
            _ if is_new_id(field) => return None,
            (Type::Enum(options), _) => {
                let last_word = |name: &str| heck::AsTitleCase(name.rsplit('_').next().unwrap_or(name)).to_string();
                options.values().skip(1).map(|option| (option.name().to_owned(), last_word(option.name()))).collect()
            }
            (_, "character") => parts::characters(state).map(owned).collect(),
            (_, "speaker") => [("", "The character")].into_iter().chain(parts::characters(state)).map(owned).collect(),
            (_, "npc") => parts::npcs(state).map(owned).collect(),
            (_, "task") => state.tasks.iter().rev().map(|task| owned((&task.id, &task.description))).collect(),
            (_, "trust") => numbered(1, &trust::Trust::NAMES),
            (_, "level") if ["AcquireContact", "GrantConnection"].contains(&owner.as_str()) => {
                numbered(1, &["information", "favors", "field assistance"])
            }
            (_, "influence") => {
                [owned(("", "Not given"))].into_iter().chain(numbered(0, &points::tables::REACH)).collect()
            }
            _ => return None,
        };
        // An amendment may be to a command about someone who has since left the state.
        if !current.is_empty() && choices.iter().all(|(value, _)| value != current) {
            choices.push(owned((current, current)));
        }
        Some(choices)
    }

    fn suggestions(&self, field: &FieldDescriptor) -> Vec<String> {
        let state = &self.page.state;
        let npcs = state.npcs.iter().filter(|npc| self.values["npc"].as_str().is_none_or(|id| id == npc.id));
        let skills = |npc: &pb::Npc| {
            let (trust, points) = (
                npc.trust_sheet.iter().map(|sheet| &sheet.skills),
                npc.points_sheet.iter().map(|sheet| &sheet.knowledge),
            );
            trust.chain(points).flat_map(|skills| skills.keys().cloned()).collect::<Vec<_>>()
        };
        let words: std::collections::BTreeSet<String> = match field.json_name() {
            "skill" => npcs.flat_map(skills).collect(),
            "types" if self.page.is_trust() => {
                trust::tables::TYPES.iter().flat_map(|(_, types)| *types).map(|name| (*name).into()).collect()
            }
            "types" | "type" => points::tables::types().into_iter().map(String::from).collect(),
            "storyFeat" => {
                state.connections.iter().map(|row| row.story_feat.clone()).filter(|feat| !feat.is_empty()).collect()
            }
            _ => Default::default(),
        };
        words.into_iter().collect()
    }
}

/// The id of the thing that a command adds.
fn is_new_id(field: &FieldDescriptor) -> bool {
    field.number() == 1
        && ["AddCharacter", "AddNpc", "GenerateNpc", "ProposeTask", "OpenDispute"]
            .contains(&field.parent_message().name())
}

fn help(field: &FieldDescriptor) -> String {
    match field.json_name() {
        "skills" => "Such as: Stealth +3, Forgery +9".into(),
        "knowledge" => "The trained skills, each with its further modifier, such as: Tactics +2".into(),
        "talents" => "Each with its tree, such as: Presence (Influence)".into(),
        "trainedSkills" | "feats" | "titles" => "With commas between them".into(),
        _ => comment(&field.parent_file(), field.path()).replace('`', ""),
    }
}

/// A value as [`super::fields::read`] takes it back.
fn text_of(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(", "),
        Value::Object(talent) if talent.get("name").is_some_and(Value::is_string) => match talent.get("tree") {
            Some(tree) => format!("{} ({})", text_of(&talent["name"]), text_of(tree)),
            None => text_of(&talent["name"]),
        },
        Value::Object(_) => write_bonuses(&serde_json::from_value(value.clone()).unwrap_or_default()),
        other => other.to_string(),
    }
}

fn risk_guide(name: &str, chosen: &str) -> Markup {
    html! {
        fieldset.wide.risks {
            legend { "Risk" }
            @for row in trust::tables::risk_guide() {
                label {
                    input type="radio" name=(name) value=(row.risk) checked[row.risk.to_string() == chosen];
                    strong { (row.risk) " " (row.name) }
                    span { (row.examples) small { "If it goes badly: " (row.stakes) } }
                }
            }
        }
    }
}

/// A field for a physical die. Left empty, the server rolls.
pub fn die(roll: &str, label: &str) -> Markup {
    html! { label.field { span { (label) } input name={ "die." (roll) } inputmode="numeric" placeholder="server rolls" autocomplete="off"; } }
}
