//! One interaction: who asks what, where, and with which token.

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{
    bot::Bot,
    memory::{Channel, Person},
    text::plain,
};
use crate::{
    client::Client,
    pb::{self, NameKind},
};

/// The parts of Discord's interaction that the bot reads.
#[derive(Deserialize)]
pub struct Interaction {
    pub id: String,
    pub token: String,
    #[serde(rename = "type")]
    pub kind: u8,
    pub channel_id: String,
    pub member: Member,
    pub data: Data,
}

#[derive(Deserialize)]
pub struct Member {
    pub user: User,
}

#[derive(Deserialize)]
pub struct User {
    pub id: String,
    pub username: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Data {
    pub name: String,
    pub custom_id: String,
    pub options: Vec<Given>,
    pub resolved: Value,
}

#[derive(Deserialize)]
pub struct Given {
    pub name: String,
    pub value: Value,
    #[serde(default)]
    pub focused: bool,
}

/// What the bot says to the one who asked, and to nobody else.
#[derive(Default)]
pub struct Answer {
    /// Markdown.
    pub lines: Vec<String>,
    /// The label of a button that commits to an offer, and the offer's id.
    pub button: Option<(String, String)>,
}

impl Answer {
    pub fn of(lines: Vec<String>) -> Self {
        Self { lines, button: None }
    }

    pub fn saying(text: &str) -> Self {
        Self::of(vec![plain(text)])
    }
}

impl Interaction {
    fn value(&self, name: &str) -> Option<&Value> {
        self.data.options.iter().find(|given| given.name == name).map(|given| &given.value)
    }

    /// Empty if it was left out.
    pub fn text(&self, name: &str) -> String {
        self.value(name).and_then(Value::as_str).unwrap_or_default().trim().to_owned()
    }

    pub fn number<T: TryFrom<i64>>(&self, name: &str) -> anyhow::Result<Option<T>> {
        let read = |value: &Value| value.as_i64().and_then(|number| number.try_into().ok());
        self.value(name).map(|value| read(value).with_context(|| format!("{name} is out of range"))).transpose()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| value == true)
    }
}

/// An interaction in a bound channel.
pub struct Asked<'a> {
    pub bot: &'a Bot,
    pub interaction: &'a Interaction,
    pub channel: Channel,
    /// `None` for someone who is not linked.
    pub person: Option<Person>,
    /// With their own token, or else the viewer's.
    pub ledger: Client,
}

impl<'a> Asked<'a> {
    pub fn new(bot: &'a Bot, interaction: &'a Interaction) -> anyhow::Result<Self> {
        let channel = bot.memory.now().channels.get(&interaction.channel_id).cloned();
        let channel = channel.context("this channel is bound to no campaign; the GM does that with /bind")?;
        let person = channel.people.get(&interaction.member.user.id).cloned();
        let ledger = bot.ledger.signed(&person.as_ref().map_or(&channel.viewer, |person| &person.key).token)?;
        Ok(Self { bot, interaction, channel, person, ledger })
    }

    pub fn campaign(&self) -> String {
        self.channel.campaign.clone()
    }

    pub fn linked(&self) -> anyhow::Result<&Person> {
        self.person.as_ref().context("you are not linked to a character here; the GM does that with /link")
    }

    pub async fn state(&self, part: pb::StatePart) -> anyhow::Result<pb::State> {
        self.ledger.state(self.campaign(), 0, part).await
    }

    pub async fn look_up(&self, kind: NameKind, text: &str) -> anyhow::Result<pb::ResolveNameResponse> {
        let request = pb::ResolveNameRequest {
            campaign: self.campaign(),
            kind: kind.into(),
            text: text.into(),
            ..Default::default()
        };
        self.ledger.call(request).await
    }

    /// What was sent need not be one of the completions, so it is always resolved.
    pub async fn resolve(&self, kind: NameKind, text: &str) -> anyhow::Result<String> {
        let found = self.look_up(kind, text).await?;
        ensure!(!found.id.is_empty(), found.problem);
        Ok(found.id)
    }

    /// The character that was named, or else the person's only one, and the NPC.
    pub async fn pair(&self) -> anyhow::Result<(String, String)> {
        let character = match (self.interaction.text("character"), &self.linked()?.characters[..]) {
            (typed, _) if !typed.is_empty() => self.resolve(NameKind::Character, &typed).await?,
            (_, [only]) => only.clone(),
            _ => bail!("say which character it is for"),
        };
        Ok((character, self.resolve(NameKind::Npc, &self.interaction.text("npc")).await?))
    }
}
