//! What every page of a campaign starts from: who is looking, at which campaign, and at what point in it.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::AtomicUsize},
};

use super::{clip::short, form_data::FormData, hints::FieldHints, words};
use crate::{
    access::Caller,
    error::Result,
    game::{
        Profile, SHARED_COMMANDS,
        spec::{CommandSpec, Situation},
    },
    pb::{self, Role},
    refusal, require,
    service::{App, Unary},
    wording::{Agenda, Names, Namesakes, People},
};

/// How many of its last events are told of an action whose answer was cut.
const TAIL: i32 = 24;

pub struct Page {
    pub app: Arc<App>,
    pub caller: Caller,
    pub campaign: String,
    /// As of the point that is being looked at.
    pub state: Arc<pb::State>,
    pub people: Arc<Namesakes>,
    pub rule_set: &'static Profile,
    pub hints: &'static dyn FieldHints,
    /// Without its query.
    pub address: String,
    pub query: FormData,
    pub path: HashMap<String, String>,
    /// The event that the view is moved back to, or 0.
    pub at: u64,
    /// The token whose view a GM is borrowing, or nothing.
    pub borrowed: String,
    /// What undo, redo and a reroll would name. Only a page that the GM looks at, in the present, has it.
    pub last: Option<pb::GetLastCommandResponse>,
    /// How much the lists that are drawn so far take.
    pub listed_bytes: AtomicUsize,
}

impl Page {
    pub fn id(&self) -> String {
        self.campaign.clone()
    }

    pub fn segment(&self, name: &str) -> &str {
        self.path.get(name).map_or("", String::as_str)
    }

    pub fn sequence(&self) -> Result<u64> {
        let sequence = self.segment("sequence").parse().ok().filter(|sequence| *sequence > 0);
        sequence.ok_or_else(|| refusal!(UnknownEvent, "that is not the number of an event"))
    }

    pub fn names(&self) -> Names<'_> {
        self.people.names()
    }

    /// What a form calls a field, given its name in JSON.
    pub fn label(&self, field: &str) -> String {
        words::label(Some(self.hints), field)
    }

    pub fn for_words(&self) -> words::Campaign<'_> {
        words::Campaign { state: &self.state, names: self.names(), rule_set: self.rule_set, hints: self.hints }
    }

    pub fn in_words(&self, message: &str) -> String {
        words::in_words(message, Some(&self.for_words()))
    }

    /// A task with whom it is between, since two may have one description.
    pub fn task_title(&self, task: &pb::Task) -> String {
        let [whom, who] =
            [self.people.npc(&task.npc), self.people.character(&task.character)].map(Option::unwrap_or_default);
        format!("{} ({} for {})", short(&task.description), short(whom), short(who))
    }

    pub fn agenda(&self) -> Agenda<'_> {
        Agenda { state: &self.state, names: self.names(), rule_set: self.rule_set.wording }
    }

    pub fn situation<'a>(&'a self, character: &'a str, npc: &'a str) -> Situation<'a> {
        Situation { state: &self.state, character, npc, is_gm: self.caller.is_gm() }
    }

    /// Whether there is a character and an NPC who could meet.
    pub fn has_pairs(&self) -> bool {
        !self.state.npcs.is_empty() && !self.state.characters.is_empty()
    }

    /// Nothing is done in the past, or in someone else's name.
    pub fn is_live(&self) -> bool {
        self.at == 0 && self.borrowed.is_empty()
    }

    pub fn is_running(&self) -> bool {
        self.caller.is_gm() && self.at == 0
    }

    /// Whether to show a character's own actions. In a borrowed view they are shown, and refused.
    pub fn acts_for(&self, character: &str) -> bool {
        self.at == 0 && (self.caller.is_gm() || self.caller.plays(character))
    }

    /// The commands to offer for a pair or for one of their tasks, by the same table and test as GetOptions.
    pub fn options(&self, pair: Situation, task: Option<&pb::Task>) -> Vec<&'static CommandSpec> {
        let is_offered = |command: &&CommandSpec| {
            self.at == 0 && self.caller.may_send(command, pair.character) && command.suits(pair, task)
        };
        self.rule_set.commands.iter().chain(SHARED_COMMANDS).filter(is_offered).collect()
    }

    pub fn may_dispute(&self) -> bool {
        self.at == 0 && self.caller.role() != Role::Viewer
    }

    /// An address in this campaign that keeps the point in time and the borrowed view.
    pub fn href_with(&self, path: &str, query: &[(&str, &str)]) -> String {
        let at = if self.at == 0 { String::new() } else { self.at.to_string() };
        let kept = [("at", at.as_str()), ("as", &self.borrowed)];
        let pairs = kept.iter().filter(|(name, _)| query.iter().all(|(given, _)| given != name)).chain(query);
        let query = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs(pairs.filter(|(_, value)| !value.is_empty()))
            .finish();
        format!("/c/{}{path}{}{query}", self.campaign, if query.is_empty() { "" } else { "?" })
    }

    /// This page's own address, with one value of its query changed.
    pub fn href_here(&self, name: &str, value: &str) -> String {
        let pairs = self.query.pairs().filter(|(other, _)| *other != name).chain([(name, value)]);
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        format!("{}?{}#{name}", self.address, query.extend_pairs(pairs.filter(|(_, value)| !value.is_empty())).finish())
    }

    pub fn href(&self, path: &str) -> String {
        self.href_with(path, &[])
    }

    pub async fn call<M: Unary>(&self, request: M) -> Result<M::Answer> {
        let answer = self.app.call(&self.caller, request).await;
        answer.map_err(|error| words::reworded(error, Some(&self.for_words())))
    }

    pub fn check_live(&self) -> Result {
        require!(self.is_live(), NotAllowed, "this is only a view; go back to your own, in the present, to act");
        Ok(())
    }

    /// Runs what a form asks for, as one action.
    pub async fn execute(&self, posted: &FormData, steps: Vec<pb::Step>) -> Result<pb::ExecuteResponse> {
        self.check_live()?;
        let is_optional: Vec<bool> = steps.iter().map(|step| step.optional).collect();
        let request = pb::ExecuteRequest {
            request_id: posted.request_id()?.into(),
            expected_sequence: Some(posted.sequence("expected")?).filter(|sequence| *sequence > 0),
            narrate: true,
            ..pb::ExecuteRequest::of(self.id(), steps)
        };
        let mut answer = self.call(request).await?;
        if let Some(last) = answer.events.last().filter(|_| answer.cut) {
            let tail = pb::ListEventsRequest {
                campaign: self.id(),
                after_sequence: last.sequence,
                as_of_sequence: answer.sequence,
                page_size: TAIL,
                newest_first: true,
                narrate: true,
                ..Default::default()
            };
            // The action has run, so a failure to tell its end must not look like a failure to run it.
            answer.events.extend(self.call(tail).await.unwrap_or_default().events.into_iter().rev());
        }
        // That an optional step was left out is no news.
        answer.skipped.retain(|row| !is_optional[row.step as usize - 1]);
        Ok(answer)
    }
}
