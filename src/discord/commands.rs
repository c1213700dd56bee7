//! The slash commands, as they are registered with Discord.

use serde_json::{Value, json};

const TEXT: u8 = 3;
const NUMBER: u8 = 4;
const SWITCH: u8 = 5;
const USER: u8 = 6;
/// In a server, and not in a direct message.
const IN_SERVERS: [u8; 1] = [0];

struct Field(Value);

fn field(kind: u8, name: &str, description: &str) -> Field {
    Field(json!({"type": kind, "name": name, "description": description}))
}

/// It is completed as it is typed, by its name; see `reading::complete`.
fn named(name: &str, description: &str) -> Field {
    field(TEXT, name, description).with("autocomplete", json!(true))
}

fn choice(name: &str, description: &str, choices: &[&str]) -> Field {
    field(TEXT, name, description)
        .with("choices", choices.iter().map(|choice| json!({"name": choice, "value": choice})).collect())
}

impl Field {
    fn with(mut self, key: &str, value: Value) -> Self {
        self.0[key] = value;
        self
    }

    fn required(self) -> Self {
        self.with("required", json!(true))
    }
}

fn command<const N: usize>(name: &str, description: &str, fields: [Field; N]) -> Value {
    let options: Vec<Value> = fields.into_iter().map(|field| field.0).collect();
    json!({"name": name, "description": description, "options": options, "contexts": IN_SERVERS})
}

pub fn all() -> Value {
    let npc = || named("npc", "Whom it is about").required();
    let character = || named("character", "Which of your characters, if you have several");
    let request = || named("request", "A request that is waiting").required();
    let reason = || field(TEXT, "reason", "The table reads it");
    json!([
        command("contacts", "Show your contacts, and what is open with them", [character()]),
        command(
            "find",
            "Find NPCs by name, tag or anything known of them",
            [field(TEXT, "words", "What to look for").required()]
        ),
        command(
            "request",
            "Ask the GM for a task, a question or a visit",
            [
                choice("kind", "What you ask for", &["task", "question", "visit"]).required(),
                npc(),
                field(TEXT, "text", "What you want. The table reads it"),
                character(),
            ]
        ),
        command(
            "negotiate",
            "Ask a contact to take on a proposed task",
            [named("task", "The task").required(), field(NUMBER, "enticement", "Gold offered on top of the price"),]
        ),
        command(
            "buy",
            "Buy a contact who is on offer",
            [npc(), field(NUMBER, "level", "1 to 3; 1 by default"), character()]
        ),
        command(
            "use",
            "Ask a contact for a service, or call them into the field",
            [
                choice("how", "What for", &["service", "call"]).required(),
                npc(),
                field(TEXT, "text", "The service. The table reads it"),
                field(TEXT, "type", "The contact's type that it falls under, if they have several"),
                character(),
            ]
        ),
        command(
            "why",
            "Explain a roll, term by term",
            [field(NUMBER, "event", "Its number in the feed; the latest roll by default")]
        ),
        command(
            "dispute",
            "Ask the GM to look at an event again",
            [
                field(NUMBER, "event", "Its number in the feed").required(),
                field(TEXT, "claim", "What is wrong. The table reads it").required(),
            ]
        ),
        command(
            "recap",
            "Tell a session, and the time before it",
            [field(NUMBER, "session", "By default the latest, and all since")]
        ),
        command("signin", "Get a private link to the console", []),
        command(
            "approve",
            "GM: grant a request",
            [
                request(),
                field(NUMBER, "risk", "1 to 5"),
                field(TEXT, "skill", "A skill on the NPC's sheet. Only you read it"),
                field(NUMBER, "cr", "The challenge rating. Only you read it"),
                field(NUMBER, "weeks", "For a task longer than a day"),
                field(NUMBER, "price", "Gold paid on agreement"),
                field(NUMBER, "dc", "The DC of a Knowledge check. Only you read it"),
                field(TEXT, "type", "The contact's type that a service falls under"),
                field(SWITCH, "profound", "The visit is a profound moment"),
                reason(),
            ]
        ),
        command("decline", "GM: turn a request down", [request(), reason()]),
        command("advance", "GM: move the clock", [field(TEXT, "span", "Such as 3, 2w or a date").required()]),
        command("undo", "GM: take back the latest action", [reason()]),
        command(
            "bind",
            "GM: bind this channel to a campaign",
            [field(TEXT, "code", "From `campaign-ledger discord pair`").required(),]
        ),
        command("unbind", "GM: stop the feed here, and end every token that was made for this channel", []),
        command(
            "link",
            "GM: say whom someone plays",
            [
                field(USER, "user", "The player").required(),
                named("characters", "Their character, or several with commas between them").required(),
            ]
        ),
        command("unlink", "GM: end someone's token", [field(USER, "user", "The player").required()]),
    ])
}
