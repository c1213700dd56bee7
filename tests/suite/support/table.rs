//! A campaign on a real store, in this process: given commands, when a command, then state.

use std::{path::Path, sync::Arc};

use campaign_ledger::{
    access::Caller,
    error::{Error, Refusal},
    pb,
    rulesets::Game,
    server::{self, options::StoreOptions},
    service::{App, Streamed, Unary, Upload},
};
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{wait, words};

pub const CAMPAIGN: &str = "c";
pub const WIN: &str = "@character=20 @contact=1";
pub const LOSE: &str = "@character=1 @contact=20";

#[derive(Clone)]
pub struct Table {
    pub app: Arc<App>,
    pub caller: Caller,
    pub campaign: String,
    pub folder: Arc<TempDir>,
}

pub fn open(folder: &Path) -> (Arc<App>, Caller) {
    let options = StoreOptions { data_dir: Some(folder.into()), ..Default::default() };
    let app = super::once_unlocked(|| wait(server::open(&options, "admin")));
    let admin = wait(app.gate.authenticate("admin")).unwrap();
    (app, admin)
}

/// Ama is level 3, with Diplomacy +5.
pub fn trust() -> Table {
    trust_with("")
}

pub fn trust_with(creation: &str) -> Table {
    let table = Table::new("TRUST", creation);
    table.when("addCharacter name=Ama level=3 trustSheet.diplomacy=5");
    table
}

/// Ama is level 9, with Charisma +2 and Persuasion +6: 16 points, and 2 more at each level.
pub fn points() -> Table {
    let table = Table::new("CONTACT_POINTS", "");
    table.when("addCharacter name=Ama level=9 pointsSheet.charismaModifier=2 pointsSheet.persuasion=6");
    table
}

impl Table {
    /// A store with no campaign yet.
    pub fn bare() -> Self {
        let folder = Arc::new(TempDir::new().unwrap());
        let (app, caller) = open(folder.path());
        Self { app, caller, campaign: CAMPAIGN.into(), folder }
    }

    pub fn new(rule_set: &str, creation: &str) -> Self {
        Self::bare().beside(CAMPAIGN, rule_set, creation)
    }

    /// Another campaign in the same store.
    pub fn beside(&self, campaign: &str, rule_set: &str, creation: &str) -> Self {
        let table = Self { campaign: campaign.into(), ..self.clone() };
        table.ask::<pb::CreateCampaignRequest>(&format!("name=Test ruleSet=RULE_SET_{rule_set} {creation}"));
        table
    }

    /// The folder of its snapshots.
    pub fn cache(&self) -> std::path::PathBuf {
        let campaign = wait(self.app.gate.ledger.campaign(&self.campaign)).unwrap();
        self.folder.path().join("cache").join(&campaign.listing.campaign.identity)
    }

    pub fn restart(&mut self) {
        wait(self.app.gate.ledger.close());
        (self.app, self.caller) = open(self.folder.path());
    }

    pub fn invite(&self, role: &str, characters: &str) -> Self {
        let made = self.ask::<pb::CreateTokenRequest>(&format!("role=ROLE_{role} characters=[{characters}]"));
        Self { caller: wait(self.app.gate.authenticate(&made.token)).unwrap(), ..self.clone() }
    }

    pub fn call<M: Unary>(&self, mut request: Value) -> Result<M::Answer, Error> {
        request["campaign"] = json!(self.campaign);
        wait(self.app.call::<M>(&self.caller, serde_json::from_value(request).unwrap()))
    }

    #[track_caller]
    pub fn ask<M: Unary>(&self, fields: &str) -> M::Answer {
        self.call::<M>(words::object(fields)).unwrap()
    }

    pub fn attempt(&self, command: &str) -> Result<pb::ExecuteResponse, Error> {
        self.call::<pb::ExecuteRequest>(words::request(command))
    }

    #[track_caller]
    pub fn when(&self, command: &str) -> pb::ExecuteResponse {
        self.attempt(command).unwrap()
    }

    pub fn act(&self, steps: &[&str]) -> Result<pb::ExecuteResponse, Error> {
        self.call::<pb::ExecuteRequest>(words::action(steps))
    }

    pub fn amend(&self, amendment: &Value) -> Result<pb::ExecuteResponse, Error> {
        self.call::<pb::ExecuteRequest>(json!({"command": {"amendHistory": {"amendment": amendment}}}))
    }

    #[track_caller]
    pub fn preview(&self, amendment: &Value) -> pb::PreviewAmendmentResponse {
        self.call::<pb::PreviewAmendmentRequest>(json!({"amendment": amendment})).unwrap()
    }

    /// Runs a command, and gives its first event's sequence.
    #[track_caller]
    pub fn mark(&self, command: &str) -> u64 {
        self.when(command).events[0].sequence
    }

    #[track_caller]
    pub fn refuses(&self, command: &str, refusal: Refusal) -> String {
        let (before, error) = (self.state(), self.attempt(command).map(drop).unwrap_err());
        assert_eq!(error.refusal, refusal, "{command}: {error}");
        assert_eq!(self.state(), before);
        error.message
    }

    pub fn state(&self) -> pb::State {
        self.ask::<pb::GetStateRequest>("")
    }

    pub fn whole_game(&self) -> Game {
        let campaign = wait(self.app.gate.ledger.campaign(&self.campaign)).unwrap();
        wait(campaign.whole()).unwrap().projection.game.clone()
    }

    /// The state without its place in the log.
    pub fn game(&self) -> pb::State {
        pb::State { sequence: 0, ..self.state() }
    }

    pub fn events(&self) -> Vec<pb::Event> {
        let (mut events, mut token) = (Vec::new(), String::new());
        loop {
            let page = self.call::<pb::ListEventsRequest>(json!({"pageSize": 1000, "pageToken": token})).unwrap();
            events.extend(page.events);
            token = page.next_page_token;
            if token.is_empty() {
                return events;
            }
        }
    }

    pub fn rolls(&self) -> Vec<pb::Roll> {
        self.ask::<pb::ListRollsRequest>("pageSize=1000").rolls
    }

    pub fn export(&self) -> Vec<u8> {
        let request =
            pb::ExportArchiveRequest { campaign: self.campaign.clone(), for_table: false, ..Default::default() };
        wait(async {
            self.app.call(&self.caller, Streamed(request)).await?.map_ok(|piece| piece.data.to_vec()).try_concat().await
        })
        .unwrap()
    }

    pub fn import(&self, archive: &[u8], dry_run: bool) -> Result<pb::ImportArchiveResponse, Error> {
        let piece = |data: &[u8]| {
            Ok(pb::ImportArchiveRequest { campaign: self.campaign.clone(), dry_run, data: data.to_vec().into() })
        };
        wait(self.app.call(&self.caller, Upload::of(futures_util::stream::iter(archive.chunks(10_000).map(piece)))))
    }

    /// `relationships npc=mira: trust=3` holds the one row that matches before the colon to what follows it.
    #[track_caller]
    pub fn then(&self, expectation: &str) {
        let (state, (which, expected)) = (json!(self.state()), expectation.split_once(':').unwrap());
        let (part, key) = which.split_once(' ').unwrap_or((which, ""));
        let found: Vec<&Value> = match part {
            "state" => vec![&state],
            _ => words::rows(&state[part]).iter().filter(|row| words::matches(row, &words::object(key))).collect(),
        };
        assert!(
            found.len() == 1 && words::matches(found[0], &words::object(expected)),
            "expected {expectation}\nfound {}",
            json!(found)
        );
    }

    /// An NPC with Diplomacy +2, Stealth +3 and gear worth 1,000 gp.
    pub fn npc(&self, id: &str, more: &str) -> u64 {
        self.mark(&format!("addNpc npc={id} name={id} trustSheet.gearValue=1000 trustSheet.diplomacy=2 trustSheet.skills.Stealth=3 {more}"))
    }

    pub fn contact(&self, id: &str, trust: i32) -> u64 {
        self.npc(id, "");
        self.mark(&format!("grantContact character=ama npc={id} trust={trust}"))
    }

    #[track_caller]
    pub fn propose(&self, task: &str, npc: &str, risk: i32, terms: &str) -> u64 {
        self.mark(&format!("proposeTask task={task} character=ama npc={npc} description='run an errand' risk={risk} skill=Stealth {terms}"))
    }

    #[track_caller]
    pub fn start(&self, task: &str, npc: &str, risk: i32, terms: &str) -> u64 {
        let proposal = self.propose(task, npc, risk, terms);
        self.when(&format!("negotiate task={task} {WIN}"));
        proposal
    }

    /// A critical failure, which takes one day. The task has the NPC's id.
    #[track_caller]
    pub fn botch(&self, npc: &str, risk: i32) {
        self.start(npc, npc, risk, "");
        self.when(&format!("advanceTime days=1 @task/{npc}=1 @retry/{npc}=1"));
    }

    /// A Street specialist, who is on offer as an Ally.
    pub fn offer(&self, id: &str, sheet: &str) {
        self.when(&format!("addNpc npc={id} name={id} pointsSheet.types=[Street] {sheet}"));
        self.encounter(id, "ALLY", "offerNow=true");
    }

    pub fn encounter(&self, id: &str, disposition: &str, more: &str) {
        self.when(&format!(
            "recordEncounter character=ama npc={id} disposition=DISPOSITION_{disposition} contributed=true {more}"
        ));
    }

    pub fn bought(&self, id: &str, level: i32, sheet: &str) -> u64 {
        self.offer(id, sheet);
        self.mark(&format!("acquireContact character=ama npc={id} level={level}"))
    }
}

/// The names of an answer's events.
pub fn kinds(answer: &pb::ExecuteResponse) -> Vec<&'static str> {
    answer.events.iter().filter_map(|event| event.body.as_ref().map(pb::event::Body::name)).collect()
}
