//! The campaign that a verb works on: finding it, naming things in it, and sending it commands.

use std::{collections::BTreeSet, fs, path::PathBuf};

use anyhow::{Context as _, bail};
use tokio::runtime::Handle;

use super::{
    connection::Connection,
    flags::PairArgs,
    names::{tag_in, tagged},
    out,
};
use crate::{
    calendar::Calendar,
    client::{Client, is_refused, request_id},
    pb::{self, Event, NameKind, StatePart, command::Kind},
    server::{demo::NEW_CAMPAIGN_EXAMPLE, options::default_data_dir},
    wording::{
        Names,
        paragraphs::{news, paragraphs, text_of},
        phrases, point,
    },
};

pub struct Context {
    pub client: Client,
    pub campaign: String,
    /// The state when the verb began, without its lists. [`Self::state`] gets the rows that a verb needs.
    pub outline: pb::State,
    pub json: bool,
}

/// An action of one command, with no physical dice.
pub fn just(command: impl Into<Kind>) -> Vec<pb::Step> {
    vec![pb::Step::of(command, Vec::new())]
}

/// Waits in place, so that planning a verb reads as plain code.
fn wait<T>(call: impl Future<Output = T>) -> T {
    tokio::task::block_in_place(|| Handle::current().block_on(call))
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

pub async fn pick_campaign(client: &Client, typed: &str) -> anyhow::Result<pb::Campaign> {
    let listed = client.call(pb::ListCampaignsRequest { named: typed.into(), ..Default::default() }).await?;
    let [only] = <[_; 1]>::try_from(listed.campaigns).ok().context("name one campaign")?;
    Ok(only)
}

/// The one that was named, or remembered, or the only one that the token opens.
pub async fn current_campaign(client: &Client, connection: &Connection) -> anyhow::Result<String> {
    if let Some(typed) = &connection.campaign {
        return Ok(pick_campaign(client, typed).await?.id);
    }
    let campaigns = client.campaigns().await?;
    if let Some(id) = remembered() {
        if campaigns.iter().any(|campaign| campaign.id == id) {
            return Ok(id);
        }
        // It may be another server's. But what was meant for a deleted campaign must not go to the one that is left.
        let was_deleted = pick_campaign(client, &id).await.is_err_and(|error| is_refused(&error, "CAMPAIGN_DELETED"));
        anyhow::ensure!(
            !was_deleted || campaigns.is_empty(),
            "{id} was deleted; pick a campaign with `campaign-ledger use ID`"
        );
    }
    match &campaigns[..] {
        [only] => Ok(only.id.clone()),
        [] => {
            bail!("there is no campaign yet; start one with `campaign-ledger {}`", NEW_CAMPAIGN_EXAMPLE)
        }
        several => {
            let ids: Vec<&str> = several.iter().take(20).map(|campaign| campaign.id.as_str()).collect();
            bail!("pick a campaign with `campaign-ledger use ID`, or pass --campaign: {}", ids.join(", "))
        }
    }
}

impl Context {
    pub async fn open(connection: &Connection) -> anyhow::Result<Self> {
        let client = connection.client()?;
        let campaign = current_campaign(&client, connection).await?;
        let outline = client.state(campaign.clone(), 0, StatePart::default()).await?;
        Ok(Self { client, campaign, outline, json: connection.json })
    }

    pub fn id(&self) -> String {
        self.campaign.clone()
    }

    pub fn calendar(&self) -> Option<Calendar> {
        Names::of(&self.outline).calendar().cloned()
    }

    /// Part of the state as it was when the verb began.
    pub fn state(&self, part: StatePart) -> anyhow::Result<pb::State> {
        wait(self.client.state(self.id(), self.outline.sequence, part))
    }

    pub fn character_row(&self, id: &str) -> anyhow::Result<Option<pb::Character>> {
        Ok(self.state(StatePart::default().characters([id]))?.characters.pop())
    }

    pub fn look_up(&self, kind: NameKind, typed: &str, as_of_sequence: u64) -> anyhow::Result<pb::ResolveNameResponse> {
        let (campaign, text) = (self.id(), typed.into());
        wait(self.client.call(pb::ResolveNameRequest {
            campaign,
            kind: kind.into(),
            text,
            as_of_sequence,
            as_table: false,
        }))
    }

    /// The id that the server finds for a name.
    pub fn resolve(&self, kind: NameKind, typed: &str, as_of_sequence: u64) -> anyhow::Result<String> {
        let answer = self.look_up(kind, typed, as_of_sequence)?;
        anyhow::ensure!(!answer.id.is_empty(), answer.problem);
        Ok(answer.id)
    }

    pub fn character(&self, typed: &str) -> anyhow::Result<String> {
        self.resolve(NameKind::Character, typed, self.outline.sequence)
    }

    /// Names with commas between them, or "all" for everyone in play.
    pub fn characters(&self, typed: &str) -> anyhow::Result<Vec<String>> {
        if typed.eq_ignore_ascii_case("all") {
            let characters = self.state(StatePart::of(&["characters"]))?.characters;
            let all: Vec<String> = characters.into_iter().filter(|row| !row.inactive).map(|row| row.id).collect();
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
        self.resolve(NameKind::Npc, typed, self.outline.sequence)
    }

    /// Names with commas between them, "all", or "tag:docks" for everyone who has that tag.
    pub fn npcs(&self, typed: &str) -> anyhow::Result<Vec<String>> {
        let everyone = || self.state(StatePart::of(&["npcs"]));
        if typed.eq_ignore_ascii_case("all") {
            let all = Vec::from_iter(everyone()?.npcs.into_iter().map(|row| row.id));
            if !all.iter().any(|id| id == typed) {
                return Ok(all);
            }
        }
        let mut ids = BTreeSet::new();
        for name in self.npc(typed).map_or_else(|_| typed.split(',').collect(), |_| vec![typed]) {
            match tag_in(name) {
                Some(tag) => ids.extend(tagged(&everyone()?, tag)?),
                None => ids.extend([self.npc(name)?]),
            }
        }
        Ok(Vec::from_iter(ids))
    }

    pub fn pair(&self, pair: &PairArgs) -> anyhow::Result<(String, String)> {
        Ok((self.character(&pair.character)?, self.npc(&pair.npc)?))
    }

    pub fn task(&self, typed: &str) -> anyhow::Result<String> {
        self.resolve(NameKind::Task, typed, self.outline.sequence)
    }

    pub fn past_day(&self, typed: &str) -> anyhow::Result<i32> {
        Ok(point::past_day(typed, self.calendar().as_ref(), self.outline.day)?)
    }

    pub fn point(&self, typed: &str) -> anyhow::Result<pb::GetStateRequest> {
        Ok(point::parse(typed, self.calendar().as_ref(), self.outline.day)?)
    }

    /// The outline at a typed point, or with none the one that the verb began with.
    pub async fn outline_at(&self, typed: Option<&str>) -> anyhow::Result<pb::State> {
        let Some(typed) = typed else { return Ok(self.outline.clone()) };
        let part = Some(StatePart::default());
        self.client.call(pb::GetStateRequest { campaign: self.id(), part, ..self.point(typed)? }).await
    }

    /// Runs one action, and tells what came of it.
    pub async fn send(
        &self,
        steps: Vec<pb::Step>,
        expected_sequence: Option<u64>,
    ) -> anyhow::Result<pb::ExecuteResponse> {
        let is_optional: Vec<bool> = steps.iter().map(|step| step.optional).collect();
        let request = pb::ExecuteRequest {
            request_id: request_id(),
            narrate: !self.json,
            expected_sequence,
            ..pb::ExecuteRequest::of(self.id(), steps)
        };
        let mut answer = self.client.call(request).await?;
        if !self.json {
            self.tell(news(&answer.events))?;
        }
        if answer.cut && (self.json || news(&answer.events).len() == answer.events.len()) {
            self.follow(&mut answer).await?;
        }
        self.show(&answer, |answer| {
            for skipped in answer.skipped.iter().filter(|row| is_optional.get(row.step as usize - 1) != Some(&true)) {
                out::warn(&format!("step {} was left out, and the rest stands: {}", skipped.step, skipped.message));
            }
            phrases::warnings(&answer.warnings, &answer.unused_dice).for_each(|warning| out::warn(&warning));
            Ok(())
        })?;
        Ok(answer)
    }

    /// Reads the events that an answer had no room for. It tells them as they come, or for JSON adds them to it.
    async fn follow(&self, answer: &mut pb::ExecuteResponse) -> anyhow::Result<()> {
        let mut after_sequence = answer.events.last().map_or(answer.sequence, |last| last.sequence);
        while after_sequence < answer.sequence {
            let request = pb::ListEventsRequest {
                campaign: self.id(),
                after_sequence,
                as_of_sequence: answer.sequence,
                page_size: 1_000,
                narrate: !self.json,
                ..Default::default()
            };
            let page =
                self.client.call(request).await.context("the command has run, but not all of it could be told")?;
            after_sequence = page.events.last().map_or(answer.sequence, |last| last.sequence);
            if self.json { answer.events.extend(page.events) } else { self.tell(&page.events)? }
        }
        answer.cut = false;
        Ok(())
    }

    pub async fn run(&self, steps: Vec<pb::Step>) -> anyhow::Result<Vec<Event>> {
        Ok(self.send(steps, None).await?.events)
    }

    fn tell(&self, events: &[Event]) -> anyhow::Result<()> {
        for paragraph in &paragraphs(events) {
            let needs_no_date = paragraph[0].body.as_ref().is_some_and(|body| {
                matches!(body, pb::event::Body::TimeAdvanced(_)) || pb::RecordEvent::try_from(body).is_ok()
            });
            let date = if paragraph[0].day == self.outline.day || needs_no_date {
                String::new()
            } else {
                format!("{}: ", paragraph[0].date)
            };
            out::styled(&[(out::DIM, &date), (out::PLAIN, &text_of(paragraph))])?;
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
