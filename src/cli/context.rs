//! The campaign that a verb works on: finding it, naming things in it, and sending it commands.

use std::{fs, path::PathBuf};

use anyhow::{Context as _, bail};
use clap::Args;

use super::{
    client::{Client, Connection, request_id},
    names::pick,
    out,
};
use crate::{
    audit::{diff::Names, point, story},
    calendar::Calendar,
    pb::{self, Event, TableDice, command::Kind},
    server::options::default_data_dir,
};

pub struct Context {
    pub client: Client,
    pub campaign: String,
    pub state: pb::State,
    pub json: bool,
}

/// A command with the physical dice for it.
#[derive(Clone)]
pub struct Planned(pub Kind, pub Vec<TableDice>);

pub fn just(command: impl Into<Kind>) -> Vec<Planned> {
    vec![Planned(command.into(), Vec::new())]
}

#[derive(Args, Clone)]
pub struct PairArgs {
    pub character: String,
    pub npc: String,
}

#[derive(Args, Clone, Default)]
pub struct DiceArgs {
    /// A physical die by its roll name, such as task/forgery=12 or decay/ama/mira=4,17; repeat it for more
    #[arg(long = "die", value_name = "NAME=FACES", value_parser = table_dice)]
    pub dice: Vec<TableDice>,
}

fn table_dice(text: &str) -> Result<TableDice, String> {
    let parse = |(roll, faces): (&str, &str)| {
        Some(TableDice {
            roll: roll.trim().into(),
            faces: faces.split(',').map(|face| face.trim().parse().ok()).collect::<Option<_>>()?,
        })
    };
    text.split_once('=').and_then(parse).ok_or_else(|| "write it as NAME=FACE, such as contact=12".into())
}

impl DiceArgs {
    /// With the faces that a verb has its own flags for.
    pub fn with(&self, named: &[(&str, Option<i32>)]) -> Vec<TableDice> {
        let named =
            named.iter().filter_map(|(roll, face)| Some(TableDice { roll: (*roll).into(), faces: vec![(*face)?] }));
        named.chain(self.dice.clone()).collect()
    }
}

pub fn d20() -> impl clap::builder::TypedValueParser<Value = i32> {
    clap::value_parser!(i32).range(1..=20)
}

fn memory() -> Option<PathBuf> {
    Some(default_data_dir()?.join("current-campaign"))
}

pub fn remember(id: &str) -> anyhow::Result<()> {
    let path = memory().context("this account has no home folder to remember the campaign in; pass --campaign")?;
    let written = crate::files::private_dir(crate::files::folder_of(&path)).and_then(|()| fs::write(&path, id));
    written.with_context(|| format!("the campaign can't be remembered in {}; pass --campaign", path.display()))
}

pub fn remembered() -> Option<String> {
    fs::read_to_string(memory()?).ok()
}

pub fn pick_campaign(typed: &str, campaigns: &[pb::Campaign]) -> anyhow::Result<String> {
    pick("campaign", typed, campaigns.iter().map(|campaign| (&*campaign.id, &*campaign.name)))
}

/// The one that was named, or remembered, or the only one that the token opens.
pub async fn current_campaign(client: &Client, connection: &Connection) -> anyhow::Result<String> {
    let campaigns = client.campaigns().await?;
    let kept = remembered().filter(|id| campaigns.iter().any(|campaign| campaign.id == *id));
    match (&connection.campaign, kept, &campaigns[..]) {
        (Some(typed), ..) => pick_campaign(typed, &campaigns),
        (_, Some(id), _) => Ok(id),
        (.., [only]) => Ok(only.id.clone()),
        (.., []) => {
            bail!("there is no campaign yet; start one with `campaign-ledger new \"Harbour Lights\" --rules trust`")
        }
        (.., several) => {
            let ids: Vec<&str> = several.iter().take(20).map(|campaign| campaign.id.as_str()).collect();
            bail!("pick a campaign with `campaign-ledger use ID`, or pass --campaign: {}", ids.join(", "))
        }
    }
}

impl Context {
    pub async fn open(connection: &Connection) -> anyhow::Result<Self> {
        let client = connection.client()?;
        let campaign = current_campaign(&client, connection).await?;
        let state = client.call(pb::GetStateRequest { campaign: campaign.clone(), ..Default::default() }).await?;
        Ok(Self { client, campaign, state, json: connection.json })
    }

    pub fn id(&self) -> String {
        self.campaign.clone()
    }

    pub fn is_trust(&self) -> bool {
        self.state.rule_set() == pb::RuleSet::Trust
    }

    pub fn calendar(&self) -> Option<Calendar> {
        Names::of(&self.state).calendar
    }

    pub fn character(&self, typed: &str) -> anyhow::Result<String> {
        pick("character", typed, self.state.characters.iter().map(|row| (&*row.id, &*row.name)))
    }

    /// Names with commas between them, or "all" for everyone in play.
    pub fn characters(&self, typed: &str) -> anyhow::Result<Vec<String>> {
        if typed.eq_ignore_ascii_case("all") {
            let all: Vec<String> =
                self.state.characters.iter().filter(|row| !row.inactive).map(|row| row.id.clone()).collect();
            anyhow::ensure!(
                !all.is_empty(),
                "no character is in play; add one with `campaign-ledger add-character NAME`"
            );
            return Ok(all);
        }
        let mut ids: Vec<String> = Vec::new();
        for name in self.character(typed).map_or_else(|_| typed.split(',').collect(), |_| vec![typed]) {
            let id = self.character(name)?;
            anyhow::ensure!(!ids.contains(&id), "{name:?} is named twice");
            ids.push(id);
        }
        Ok(ids)
    }

    pub fn npc(&self, typed: &str) -> anyhow::Result<String> {
        pick("NPC", typed, self.state.npcs.iter().map(|row| (&*row.id, &*row.name)))
    }

    pub fn pair(&self, pair: &PairArgs) -> anyhow::Result<(String, String)> {
        Ok((self.character(&pair.character)?, self.npc(&pair.npc)?))
    }

    /// A task that can still change is preferred to a closed one that also fits.
    pub fn task(&self, typed: &str) -> anyhow::Result<String> {
        let is_closed = |task: &pb::Task| {
            matches!(task.status(), pb::TaskStatus::Succeeded | pb::TaskStatus::Cancelled)
                && task.favors_owed.is_empty()
        };
        let among = |closed_too: bool| {
            pick(
                "task",
                typed,
                self.state
                    .tasks
                    .iter()
                    .filter(|task| closed_too || !is_closed(task))
                    .map(|task| (&*task.id, &*task.description)),
            )
        };
        // The state lists only the latest tasks, so an id that it lacks may still be one.
        let may_be_older = self.state.tasks.len() >= crate::limits::RECENT_ROWS && crate::id::is_valid(typed);
        among(false)
            .or_else(|_| among(true))
            .or_else(|error| if may_be_older { Ok(typed.to_owned()) } else { Err(error) })
    }

    pub fn past_day(&self, typed: &str) -> anyhow::Result<i32> {
        Ok(point::past_day(typed, self.calendar().as_ref(), self.state.day)?)
    }

    pub async fn state_at(&self, typed: &str) -> anyhow::Result<pb::State> {
        let point = point::parse(typed, self.calendar().as_ref(), self.state.day)?;
        self.client.call(pb::GetStateRequest { campaign: self.id(), ..point }).await
    }

    fn request(&self, Planned(command, table_dice): Planned) -> pb::ExecuteRequest {
        let command = Some(pb::Command::of(command));
        pb::ExecuteRequest {
            campaign: self.id(),
            command,
            table_dice,
            request_id: request_id(),
            narrate: !self.json,
            ..Default::default()
        }
    }

    /// Runs one command and tells it, unless JSON is wanted.
    pub async fn send(&self, planned: Planned, expected_sequence: Option<u64>) -> anyhow::Result<pb::ExecuteResponse> {
        let answer = self.client.call(pb::ExecuteRequest { expected_sequence, ..self.request(planned) }).await?;
        if !self.json {
            self.tell(&answer.events)?;
            answer.warnings.iter().for_each(|warning| out::warn(warning));
            answer
                .unused_dice
                .iter()
                .for_each(|die| out::warn(&format!("no roll took {:?} for {}", die.faces, die.roll)));
        }
        Ok(answer)
    }

    /// Runs commands in turn. Several are all checked first, so that a slip in one stops them all.
    pub async fn run(&self, commands: Vec<Planned>) -> anyhow::Result<Vec<Event>> {
        for planned in commands.iter().filter(|_| commands.len() > 1) {
            self.client.call(pb::ExecuteRequest { validate_only: true, ..self.request(planned.clone()) }).await?;
        }
        let mut answers = Vec::new();
        for planned in commands {
            answers.push(self.send(planned, None).await?);
        }
        self.finish(answers)
    }

    /// With `--json`, prints the answers of one verb as one.
    pub fn finish(&self, answers: Vec<pb::ExecuteResponse>) -> anyhow::Result<Vec<Event>> {
        let mut all = pb::ExecuteResponse::default();
        for answer in answers {
            all.sequence = answer.sequence;
            all.events.extend(answer.events);
            all.warnings.extend(answer.warnings);
            all.unused_dice.extend(answer.unused_dice);
        }
        if self.json {
            out::json(&all)?;
        }
        Ok(all.events)
    }

    fn tell(&self, events: &[Event]) -> anyhow::Result<()> {
        let paragraphs = story::paragraphs(events);
        for paragraph in &paragraphs {
            let is_clock = matches!(
                paragraph[0].body,
                Some(pb::event::Body::TimeAdvanced(_) | pb::event::Body::HistoryAmended(_))
            );
            let date = if paragraph[0].day == self.state.day || is_clock {
                String::new()
            } else {
                format!("{}: ", paragraph[0].date)
            };
            out::styled(&[(out::DIM, &date), (out::PLAIN, &story::text_of(paragraph))])?;
        }
        Ok(())
    }

    /// Prints an answer as JSON if that is wanted, and else as `show` does.
    pub fn show<T: serde::Serialize>(
        &self,
        answer: &T,
        show: impl FnOnce(&T) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        if self.json { out::json(answer) } else { show(answer) }
    }
}
