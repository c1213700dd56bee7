//! A group on Discord: the real bot, between a real server and the stand-in.

use std::{
    fs::{self, File},
    process::{Child, Command},
    sync::atomic::{AtomicU64, Ordering},
    time::Instant,
};

use parking_lot::MutexGuard;
use serde_json::{Value, json};

use super::{
    eventually,
    server::Server,
    stand_in::{BOT_TOKEN, Exchange, StandIn, World},
    words::{self, rows},
};

pub const GM: &str = "11";
pub const ANN: &str = "22";
pub const STRANGER: &str = "33";

static IDS: AtomicU64 = AtomicU64::new(5_000);

pub struct Group {
    pub server: Server,
    pub discord: StandIn,
    bot: Option<Child>,
}

impl Group {
    /// The bot is not yet started.
    pub fn beside(server: Server) -> Self {
        Self { server, discord: StandIn::start(), bot: None }
    }

    /// The channel is bound, and Ann plays `character`.
    pub fn bound(server: Server, character: &str) -> Self {
        let mut group = Self::beside(server);
        group.start();
        assert!(group.says(GM, "bind", &format!("code={}", group.code())).contains("you are its GM"));
        assert!(group.says(GM, "link", &format!("user='{ANN}' characters={character}")).contains("now plays"));
        group
    }

    pub fn code(&self) -> String {
        self.server.run("discord pair").trim().into()
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.discord.world.lock()
    }

    /// Every bot is started from this, so none can dial the real Discord. It has no token of the ledger's.
    pub fn command(&self) -> Command {
        let mut command = self.server.command();
        command
            .args(["discord", "--bot-dir", "bot", "--discord-url", &self.discord.url, "--url", &self.server.api.url]);
        command.env("CAMPAIGN_LEDGER_BOT_TOKEN", BOT_TOKEN);
        command
    }

    pub fn start(&mut self) {
        let log = File::create(self.server.home.path().join("bot.log")).unwrap();
        self.bot = Some(self.command().stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap());
        eventually("the bot connects", || self.log().contains("connected to Discord"));
    }

    pub fn kill(&mut self) {
        if let Some(mut bot) = self.bot.take() {
            bot.kill().unwrap();
            bot.wait().unwrap();
        }
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        self.bot.take().unwrap().wait().unwrap().code()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.server.home.path().join("bot.log")).unwrap_or_default()
    }

    /// Sends an interaction, and gives its token.
    pub fn send(&self, kind: u8, user: &str, data: Value) -> String {
        let id = IDS.fetch_add(1, Ordering::Relaxed).to_string();
        let token = format!("token-{id}");
        let member = json!({"user": {"id": user, "username": format!("user{user}")}, "permissions": "8"});
        let mut world = self.world();
        world.exchanges.insert(token.clone(), Exchange { sent: Instant::now(), first: None, messages: Vec::new() });
        world
            .events
            .push(json!({"id": id, "token": token, "type": kind, "channel_id": "77", "member": member, "data": data}));
        token
    }

    /// `fields` must be registered, and of their registered types.
    fn data(&self, name: &str, fields: &str) -> Value {
        let world = self.world();
        let registered =
            rows(&rows(&world.commands).iter().find(|command| command["name"] == name).unwrap()["options"]);
        let option = |(name, value): (&String, &Value)| {
            let kind = &registered.iter().find(|option| option["name"] == **name).unwrap()["type"];
            let value = if value.is_number() && *kind != 4 { json!(value.to_string()) } else { value.clone() };
            json!({"name": name, "type": kind, "value": value})
        };
        let options = Vec::from_iter(words::object(fields).as_object().unwrap().iter().map(option));
        json!({"name": name, "options": options, "resolved": {"users": {ANN: {"username": "ann"}, STRANGER: {"username": "sam"}}}})
    }

    pub fn type_command(&self, user: &str, name: &str, fields: &str) -> String {
        self.send(2, user, self.data(name, fields))
    }

    pub fn answer_to(&self, token: &str) -> Value {
        eventually("the bot answers", || !self.world().exchanges[token].messages.is_empty());
        self.world().exchanges[token].messages[0].clone()
    }

    pub fn asks(&self, user: &str, name: &str, fields: &str) -> Value {
        self.answer_to(&self.type_command(user, name, fields))
    }

    pub fn says(&self, user: &str, name: &str, fields: &str) -> String {
        shown(&self.asks(user, name, fields))
    }

    pub fn click(&self, user: &str, message: &Value) -> String {
        let id = &message["components"][0]["components"][0]["custom_id"];
        assert!(id.is_string(), "{message}");
        self.send(3, user, json!({"custom_id": id}))
    }

    pub fn presses(&self, user: &str, message: &Value) -> String {
        shown(&self.answer_to(&self.click(user, message)))
    }

    /// The values that are offered for one field.
    pub fn completes(&self, user: &str, name: &str, field: &str) -> Vec<String> {
        let mut data = self.data(name, field);
        data["options"][0]["focused"] = json!(true);
        let token = self.send(4, user, data);
        eventually("the bot completes it", || self.world().exchanges[&token].first.is_some());
        let first = self.world().exchanges[&token].first.clone().unwrap();
        rows(&first["data"]["choices"]).iter().map(|choice| choice["value"].as_str().unwrap().into()).collect()
    }

    /// Every public message, once one of them has this text.
    pub fn feed_until(&self, text: &str) -> Vec<String> {
        let posts = || Vec::from_iter(self.world().posts.iter().map(shown));
        eventually(&format!("the feed says {text}"), || posts().iter().any(|post| post.contains(text)));
        posts()
    }
}

/// A message as a person reads it.
pub fn shown(message: &Value) -> String {
    message["content"].as_str().unwrap().replace('\\', "")
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            return println!("{}", self.log());
        }
        assert_eq!(self.world().breaches, [""; 0]);
    }
}
