//! Forms, drawn from the descriptors of their messages. The comments in the `.proto` files are their help.

use maud::{Markup, html};
use prost_reflect::{EnumValueDescriptor, FieldDescriptor, FileDescriptor, Kind as Type, MessageDescriptor};
use serde_json::Value;

use super::{
    clip::html_bytes,
    fields::{self, text_of},
    hints::Choice,
    page::Page,
    pickers::{self, Picker},
    words::without_rule_numbers,
};
use crate::{
    access::PLAYERS_ROLL,
    game::spec::{CommandSpec, Situation},
    pb,
    rulesets::{self, PROFILES},
};

/// Fields that most uses leave alone.
const RARE: [&str; 2] = ["modifier", "modifierReason"];
const MOST_SUGGESTIONS: usize = 200;
const LONG: [&str; 8] = ["notes", "note", "claim", "question", "answer", "reason", "text", "gmText"];

fn comment(file: &FileDescriptor, path: &[i32]) -> String {
    without_rule_numbers(&pb::comment(file, path))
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
    /// It is a command in the past, so a field that was not sent must be able to stay that way.
    pub is_amending: bool,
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
        let name = field.json_name();
        RARE.contains(&name) || self.page.hints.is_rare(field.parent_message().name(), name) || is_new_id(field)
    }

    /// Whom the form is about, unless it is about the past.
    fn pair(&self) -> Option<Situation<'_>> {
        let (character, npc) = (self.values["character"].as_str()?, self.values["npc"].as_str()?);
        (!self.is_amending).then(|| self.page.situation(character, npc))
    }

    fn shown(&self, message: &MessageDescriptor) -> impl Iterator<Item = FieldDescriptor> {
        let others = PROFILES.iter().filter(|profile| profile.id != self.page.rule_set.id);
        let gm_fields = spec_of(message).filter(|_| !self.page.caller.is_gm()).map_or(&[][..], |spec| spec.gm_fields);
        let mut hidden: Vec<&str> =
            others.flat_map(|other| other.own_fields).chain(gm_fields).chain(self.without).copied().collect();
        // An emptied field says what to clear.
        hidden.push("clear");
        // The server picks it (R32).
        hidden.push("tableId");
        let has_players_die =
            |spec: &CommandSpec| spec.is_for_players && spec.dice.iter().any(|die| die.name == PLAYERS_ROLL);
        hidden.extend((!self.page.rule_set.commands.iter().any(has_players_die)).then_some("playersEnterDice"));
        let is_ruled_out =
            |name: &str| self.pair().is_some_and(|pair| self.page.hints.is_ruled_out(message.name(), name, pair));
        let is_shown =
            move |field: &FieldDescriptor| !hidden.contains(&field.json_name()) && !is_ruled_out(field.json_name());
        message.fields().filter(is_shown).collect::<Vec<_>>().into_iter()
    }

    fn field(&self, field: &FieldDescriptor, path: &str, values: &Value) -> Markup {
        let json_name = field.json_name();
        let value = &values[field.json_name()];
        let name = format!("{}{path}{json_name}", self.prefix);
        let id = format!("{}-{name}", self.id);
        let help = self.help(field);
        let label = if is_new_id(field) { "Id".to_owned() } else { self.page.label(json_name) };
        let text = text_of(value);
        let described = (!help.is_empty()).then(|| format!("{id}-help"));
        let help = html! { @if let Some(id) = &described { small id=(id) { (help) } } };
        if let Some(control) = self.page.hints.control(json_name, &name, &text) {
            return control;
        }
        if json_name == "aid" {
            return pickers::ticks(self.page, &name, &label, &text);
        }
        match field.kind() {
            Type::Message(inner) if !field.is_list() && !field.is_map() => {
                html! { @for field in self.shown(&inner) { (self.field(&field, &format!("{path}{json_name}."), value)) } }
            }
            Type::Bool if !(self.is_amending && field.supports_presence()) => html! {
                div.field.wide {
                    input type="hidden" name=(name) value="false";
                    label.tick { input type="checkbox" name=(name) value="true" checked[value == true] aria-describedby=[&described]; span { (label) } }
                    (help)
                }
            },
            _ => {
                let choices = self.choices(field, &text);
                let suggestions = self.suggestions(field);
                let is_wide = LONG.contains(&json_name)
                    || choices.iter().flatten().any(|choice| choice.shown.len() > 14)
                    || field.is_list()
                    || field.is_map()
                    || ["description", "name", "favor", "mergeInto"].contains(&json_name);
                // The choices say it all.
                let is_told = choices.is_some() && json_name == "level";
                let (described, help) = if is_told { (None, html! {}) } else { (described, help) };
                html! {
                    div.field.wide[is_wide] {
                        label for=(id) { (label) }
                        @if let Some(picker) = self.picker(field, &text) {
                            (picker.menu(self.page, &id, &name, &label, described.as_deref()).unwrap_or_else(|| html! { select id=(id) name=(name) {} }))
                        } @else if let Some(choices) = choices {
                            select id=(id) name=(name) aria-describedby=[&described] {
                                @for Choice { value, shown } in choices { option value=(value) selected[value == text] { (shown) } }
                            }
                        } @else if LONG.contains(&json_name) || name.ends_with("persona.description") {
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

    /// The menu of a field that names someone or something in the campaign.
    fn picker<'b>(&self, field: &'b FieldDescriptor, chosen: &'b str) -> Option<Picker<'b>> {
        match field.json_name() {
            _ if is_new_id(field) => None,
            "speaker" => Some(Picker { of: "character", nobody: Some("The character"), chosen }),
            "other" => Some(Picker { of: "npc", nobody: None, chosen }),
            "mergeInto" => Some(Picker { of: "npc", nobody: Some("Nobody: just remove them"), chosen }),
            of @ ("character" | "npc" | "task") if field.parent_message().name() == "AddNote" => {
                Some(Picker { of, nobody: Some("None"), chosen })
            }
            of @ ("character" | "npc" | "task") => {
                Some(Picker { of, nobody: self.is_amending.then_some("Not given"), chosen })
            }
            _ => None,
        }
    }

    /// The values that a field may take, with their names, if they are the same in every campaign.
    fn choices(&self, field: &FieldDescriptor, current: &str) -> Option<Vec<Choice>> {
        let mut choices: Vec<Choice> = match (field.kind(), field.json_name()) {
            _ if is_new_id(field) => return None,
            (Type::Bool, _) => vec![Choice::new("true", "On"), Choice::new("false", "Off")],
            (Type::Enum(options), _) => {
                let last_word = |name: &str| heck::AsTitleCase(name.rsplit('_').next().unwrap_or(name)).to_string();
                // A change to the sheet has a form of its own.
                let is_offered = |option: &EnumValueDescriptor| option.name() != pb::RequestKind::Sheet.as_str_name();
                options
                    .values()
                    .skip(1)
                    .filter(is_offered)
                    .map(|option| Choice::new(option.name(), &last_word(option.name())))
                    .collect()
            }
            (_, name) => self.page.hints.choices(field.parent_message().name(), name, self.pair())?,
        };
        if self.is_amending && choices.iter().all(|choice| !choice.value.is_empty()) {
            choices.insert(0, Choice::new("", "Not given"));
        }
        if !current.is_empty() && choices.iter().all(|choice| choice.value != current) {
            choices.push(Choice::new(current, current));
        }
        Some(choices)
    }

    fn suggestions(&self, field: &FieldDescriptor) -> Vec<String> {
        let state = &self.page.state;
        let npcs = state.npcs.iter().filter(|npc| self.values["npc"].as_str().is_none_or(|id| id == npc.id));
        let others = match field.json_name() {
            "tags" | "secretTags" => state.tags().into_iter().map(String::from).collect(),
            name => self.page.hints.suggestions(state, name),
        };
        let words: std::collections::BTreeSet<&String> = match field.json_name() {
            "skill" => npcs.filter_map(|npc| self.page.hints.skills(npc)).flat_map(|skills| skills.keys()).collect(),
            _ => others.iter().collect(),
        };
        // A long one would be no quicker to pick than to type.
        words.into_iter().filter(|word| html_bytes(word) <= 60).take(MOST_SUGGESTIONS).cloned().collect()
    }

    fn help(&self, field: &FieldDescriptor) -> String {
        let own = self.page.hints.help(field.json_name());
        let comment = |field: &FieldDescriptor| comment(&field.parent_file(), field.path());
        // A revision's fields are explained where the task is proposed.
        let proposal = fields::command_message(pb::ProposeTask::JSON_NAME).ok();
        let proposed = proposal.filter(|_| field.parent_message().name() == "ReviseTask");
        let twin = proposed.and_then(|message| message.get_field_by_name(field.name()));
        let is_said_by_label = field.parent_message().name() == "HouseRules";
        own.or(is_said_by_label.then_some("")).map_or_else(|| comment(twin.as_ref().unwrap_or(field)), String::from)
    }
}

/// A message's row in the tables, if it is a command.
fn spec_of(message: &MessageDescriptor) -> Option<&'static CommandSpec> {
    rulesets::spec(&heck::AsLowerCamelCase(message.name()).to_string()).ok()
}

/// The id of the thing that a command adds.
fn is_new_id(field: &FieldDescriptor) -> bool {
    spec_of(field.parent_message()).is_some_and(|spec| spec.new_id == Some(field.json_name()))
}
