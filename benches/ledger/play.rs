//! The mix of commands: a character who keeps asking a contact for errands, with the server rolling.

use std::time::{Duration, Instant};

use campaign_ledger::pb::{self, command::Kind};
use futures_util::future::join_all;

use crate::link::{Grpc, Http, TOKEN};

pub const ACTION_STEPS: usize = 100;

/// What a caller needs of an `ExecuteResponse`. The rest is sent, and skipped, since the load shares the server's cores.
#[derive(prost::Message)]
struct Answer {
    #[prost(uint64, tag = "1")]
    sequence: u64,
    #[prost(message, repeated, tag = "2")]
    events: Vec<Event>,
}

/// The same, for an action: whether all of its steps were played.
#[derive(prost::Message)]
struct ActionAnswer {
    #[prost(message, repeated, tag = "5")]
    skipped: Vec<pb::SkippedStep>,
}

#[derive(prost::Message)]
struct Event {
    #[prost(message, optional, tag = "85")]
    task_agreed: Option<()>,
}

pub struct Player {
    pub campaign: String,
    pub character: String,
    pub head: u64,
    step: u64,
    agreed: bool,
}

fn request_id() -> String {
    hex::encode(rand::random::<[u8; 16]>())
}

pub async fn create(link: &mut Grpc, campaign: &str) {
    link.call(pb::CreateCampaignRequest {
        campaign: campaign.into(),
        name: campaign.into(),
        rule_set: pb::RuleSet::Trust.into(),
        ..Default::default()
    })
    .await;
}

impl Player {
    /// Adds a character and their contact, who share an id.
    pub async fn join(link: &mut Grpc, campaign: &str, seat: usize) -> Self {
        let player = Self { campaign: campaign.into(), character: format!("p{seat}"), head: 0, step: 0, agreed: false };
        let id = &player.character;
        let sheet = pb::CharacterTrustSheet { diplomacy: Some(14), wealth: None };
        let commands: [Kind; 3] = [
            pb::AddCharacter {
                character: id.clone(),
                name: format!("Player {seat}"),
                trust_sheet: Some(sheet),
                ..Default::default()
            }
            .into(),
            pb::AddNpc { npc: id.clone(), name: format!("Contact {seat}"), ..Default::default() }.into(),
            pb::GrantContact { character: id.clone(), npc: id.clone(), ..Default::default() }.into(),
        ];
        for command in commands {
            link.call(player.request(command)).await;
        }
        player
    }

    fn request(&self, command: Kind) -> pb::ExecuteRequest {
        pb::ExecuteRequest {
            campaign: self.campaign.clone(),
            command: Some(pb::Command::of(command)),
            request_id: request_id(),
            ..Default::default()
        }
    }

    fn next_command(&mut self) -> Kind {
        let character = self.character.clone();
        let npc = self.character.clone();
        let task = format!("{}-{}", self.character, self.step / 5);
        let command = match self.step % 5 {
            0 => {
                let description = "find out who bought the salvage".into();
                let skill = "Appraise".into();
                pb::ProposeTask {
                    task,
                    character,
                    npc,
                    description,
                    risk: 1,
                    cr: 4,
                    skill,
                    skill_bonus: Some(14),
                    price: 25,
                    // Long enough that other players' advances never bring it due.
                    weeks: 520,
                    ..Default::default()
                }
                .into()
            }
            1 => pb::Negotiate { task, ..Default::default() }.into(),
            2 if self.agreed => pb::ResolveTask { task }.into(),
            2 => pb::CancelTask { task }.into(),
            3 => pb::RecordInteraction {
                character,
                npc,
                note: "shared a drink at the docks".into(),
                ..Default::default()
            }
            .into(),
            _ => pb::AdvanceTime { days: 1, stop_on_trouble: true, ..Default::default() }.into(),
        };
        self.step += 1;
        command
    }

    fn next(&mut self) -> pb::ExecuteRequest {
        let command = self.next_command();
        self.request(command)
    }

    /// It can't wait to hear whether a task was agreed, so each is cancelled.
    pub async fn in_one_action(&mut self, link: &mut Grpc) {
        let steps = (0..ACTION_STEPS).map(|_| pb::Step::of(self.next_command(), Vec::new())).collect();
        let request =
            pb::ExecuteRequest { request_id: request_id(), ..pb::ExecuteRequest::of(self.campaign.clone(), steps) };
        let answer: ActionAnswer = link.unary("campaignledger.v1.LedgerService/Execute", &request).await;
        assert_eq!(answer.skipped, []);
    }

    pub async fn over_grpc(&mut self, link: &mut Grpc) {
        let answer: Answer = link.unary("campaignledger.v1.LedgerService/Execute", &self.next()).await;
        self.head = answer.sequence;
        self.agreed = answer.events.iter().any(|event| event.task_agreed.is_some());
    }

    pub async fn over_json(&mut self, link: &mut Http) {
        let body = serde_json::to_string(&self.next()).expect("JSON");
        let headers = format!("content-type: application/json\r\nauthorization: Bearer {TOKEN}");
        let answer = link.send("POST /campaignledger.v1.LedgerService/Execute", &headers, &body).await;
        self.agreed = std::str::from_utf8(answer).expect("text").contains("taskAgreed");
    }
}

#[derive(Clone, Copy)]
pub struct Rate {
    pub per_second: f64,
    pub p99: Duration,
}

/// Each caller makes one call after another, for so long.
pub async fn load<C>(callers: &mut [C], time: Duration, call: impl AsyncFn(&mut C)) -> Rate {
    let started = Instant::now();
    let call = &call;
    let keep_calling = |caller| async move {
        let (caller, mut times): (&mut C, _) = (caller, Vec::new());
        while started.elapsed() < time {
            let sent = Instant::now();
            call(caller).await;
            times.push(sent.elapsed());
        }
        times
    };
    let mut times = join_all(callers.iter_mut().map(keep_calling)).await.concat();
    Rate { per_second: times.len() as f64 / started.elapsed().as_secs_f64(), p99: crate::percentile(&mut times, 0.99) }
}

/// A campaign that the players fill until it has so many events.
pub async fn fill(address: &str, campaign: &str, players: usize, events: u64) -> Vec<Player> {
    create(&mut Grpc::new(address).await, campaign).await;
    let play = |seat| async move {
        let mut link = Grpc::new(address).await;
        let mut player = Player::join(&mut link, campaign, seat).await;
        while player.head < events {
            player.over_grpc(&mut link).await;
        }
        player
    };
    join_all((0..players).map(play)).await
}
