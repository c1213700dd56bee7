//! The server's processor time and the bytes sent, for every read, the main verbs and every page, in wide campaigns.

use std::time::Duration;

use campaign_ledger::pb::{self, RuleSet, command::Kind};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    is_chosen,
    link::{Grpc, Http, TOKEN},
    ms, percentile,
    play::{self, load},
    row,
    server::Server,
    world::{CAMPAIGN, SIZES, Size, World, request},
};

const AMENDMENTS: usize = 300;
const REPEATS: usize = 5;

/// What was done, its processor time, and the bytes of its answer.
type Costs = Vec<(String, Duration, usize)>;

struct Bench {
    server: Server,
    world: World,
    grpc: Grpc,
    http: Http,
    cookie: String,
    costs: Costs,
}

impl Bench {
    async fn new(rule_set: RuleSet, size: Size) -> Self {
        let server = Server::start();
        let mut grpc = Grpc::new(&server.address).await;
        let world = World::play(&mut grpc, rule_set, size).await;
        let mut http = Http::new(&server.address).await;
        let cookie = http.sign_in(TOKEN).await;
        Self { server, world, grpc, http, cookie, costs: Vec::new() }
    }

    /// The middle of several tries. Before each the log grows by a note, so that nothing is answered from memory.
    async fn measure(&mut self, what: &str, work: impl AsyncFn(&mut Self) -> usize) {
        let mut times = Vec::new();
        let mut bytes = 0;
        for _ in 0..REPEATS {
            let first_npc = 2 + self.world.size.characters as u64;
            self.world
                .send(&mut self.grpc, vec![pb::UnsealEvent { sequence: first_npc, reason: String::new() }.into()])
                .await;
            let before = self.server.processor_times();
            bytes = work(self).await;
            times.push(self.server.processor_time_since(&before));
        }
        self.costs.push((what.to_owned(), percentile(&mut times, 0.5), bytes));
    }

    async fn call(&mut self, method: &str, request: &Value) -> usize {
        let mut request = request.clone();
        request["campaign"] = json!(CAMPAIGN);
        let headers = format!("content-type: application/json\r\nauthorization: Bearer {TOKEN}");
        self.http.send(&format!("POST /campaignledger.v1.{method}"), &headers, &request.to_string()).await.len()
    }

    async fn measure_all(&mut self) -> Costs {
        let last = self
            .grpc
            .call(pb::GetLastCommandRequest { campaign: CAMPAIGN.into(), ..Default::default() })
            .await
            .undo_sequence;
        let roll = self
            .grpc
            .call(pb::ExplainEventRequest { campaign: CAMPAIGN.into(), sequence: 0, ..Default::default() })
            .await;
        let roll = roll.event.expect("a roll").sequence;
        self.methods(last, roll).await;
        self.pages(roll).await;
        for verb in [
            "status", "status person-1", "find appraise", "forecast 60d", "log", "log -n 20", "rolls -n 20",
            "why last", "luck", "undo --preview", "disputes", "note seen --npc person-1",
        ] {
            let words = Vec::from_iter(verb.split(' '));
            let runs = Vec::from_iter((0..REPEATS).map(|_| self.server.client(&words)));
            let mut times = Vec::from_iter(runs.iter().map(|(time, _)| *time));
            self.costs.push((format!("`{verb}`, by the clock"), percentile(&mut times, 0.5), runs[0].1));
        }
        self.commands().await;
        std::mem::take(&mut self.costs)
    }

    async fn methods(&mut self, last: u64, roll: u64) {
        let head = self.world.head;
        let pair = json!({"character": "hero-1", "npc": "person-1"});
        let odds = match self.world.rule_set {
            RuleSet::Trust => json!({"command": {"recordInteraction": pair}}),
            _ => json!({"command": pb::Command::of(self.world.scene().remove(0))}),
        };
        for (method, about, request) in [
            ("LedgerService/GetState", "", json!({})),
            (
                "LedgerService/GetState",
                " about one NPC",
                json!({"part": {"lists": ["tasks", "links"], "npcs": ["person-1"]}}),
            ),
            ("LedgerService/ListEvents", "", json!({"newestFirst": true, "narrate": true})),
            ("LedgerService/ListEvents", " of one pair", pair.clone()),
            ("LedgerService/Search", " that all match", json!({"text": "appraise"})),
            ("LedgerService/Search", " that none matches", json!({"text": "falconers"})),
            ("LedgerService/GetOptions", " for one pair", pair.clone()),
            ("LedgerService/GetOptions", " for one character", json!({"character": "hero-1"})),
            ("LedgerService/ResolveName", "", json!({"kind": "NAME_KIND_NPC", "text": "Person 1"})),
            ("AuditService/GetForecast", "", json!({"days": 60})),
            ("LedgerService/ListTasks", "", json!({})),
            ("LedgerService/ListInquiries", "", json!({})),
            ("LedgerService/ListDisputes", "", json!({})),
            ("AccessService/ListTokens", "", json!({})),
            ("AuditService/ListRolls", "", json!({"newestFirst": true})),
            ("AuditService/ExplainEvent", "", json!({"sequence": roll})),
            ("AuditService/ExplainRelationship", "", pair.clone()),
            ("AuditService/DiffStates", " over 100 events", json!({"fromSequence": head - 100})),
            ("AuditService/GetOdds", "", odds),
            ("AuditService/GetLuck", "", json!({})),
            ("AuditService/GetLastCommand", "", json!({})),
            ("AuditService/PreviewAmendment", " of the last command", json!({"amendment": {"sequence": last}})),
            (
                "AuditService/PreviewAmendment",
                ", names only",
                json!({"amendment": {"sequence": last}, "namesOnly": true}),
            ),
            ("AuditService/VerifyCampaign", "", json!({})),
            ("AuditService/VerifyCampaign", " since the last", json!({"sinceLast": true})),
            ("AuditService/GetCheckpoint", "", json!({})),
            ("AuditService/ProveInclusion", "", json!({"sequence": head / 2})),
            ("AuditService/ProveConsistency", "", json!({"oldSize": head / 2})),
            ("ExchangeService/ExportRoster", "", json!({})),
            ("ExchangeService/GetChronicle", "", json!({})),
        ] {
            let what = format!("`{}`{about}", method.split_once('/').expect("a service").1);
            self.measure(&what, async |bench| bench.call(method, &request).await).await;
        }
        let past = async |bench: &mut Self| {
            bench.call("LedgerService/GetState", &json!({"asOfSequence": rand::random_range(head / 2..head)})).await
        };
        self.measure("`GetState` in the past", past).await;
    }

    async fn pages(&mut self, roll: u64) {
        let (event, ruling) = (format!("/audit/{roll}"), format!("/amend/{roll}"));
        for page in [
            "", "/contacts", "/contacts/hero-1/person-1", "/npcs/person-1", "/web", "/find?q=appraise", "/forecast",
            "/ask", "/audit", &event, "/story", "/luck", "/luck/all", "/verification", "/disputes", &ruling,
            "/settings", "/download/archive", "/download/rolls",
        ] {
            let what = format!("page `{}`", page.replace(&roll.to_string(), "N")).replace("``", "`/`");
            let get = async |bench: &mut Self| {
                bench.http.send(&format!("GET /c/{CAMPAIGN}{page}"), &bench.cookie, "").await.len()
            };
            self.measure(&what, get).await;
        }
    }

    async fn commands(&mut self) {
        let execute = async |bench: &mut Self, steps: Vec<Kind>| {
            bench.call("LedgerService/Execute", &json!(pb::ExecuteRequest { narrate: true, ..request(steps) })).await
        };
        let scene = async |bench: &mut Self| {
            let steps = bench.world.scene();
            execute(bench, steps).await
        };
        self.measure("`Execute`: a check", scene).await;
        self.measure("`Execute`: undo", async |bench| execute(bench, vec![pb::Undo::default().into()]).await).await;
        let day = pb::AdvanceTime { days: 1, ..Default::default() };
        self.measure("`Execute`: a day", async |bench| execute(bench, vec![day.into()]).await).await;
    }

    /// Each takes out a late command, or brings it back, and no play comes between them.
    async fn amend(&mut self) {
        let scene = self.world.scene();
        let sequence = self.world.send(&mut self.grpc, scene).await.events[0].sequence - 40;
        let request = pb::ListEventsRequest {
            campaign: CAMPAIGN.into(),
            after_sequence: sequence - 1_000,
            page_size: 1_000,
            ..Default::default()
        };
        let played = self
            .grpc
            .call(request)
            .await
            .events
            .into_iter()
            .rfind(|event| event.is_first_played() && !event.superseded);
        let sequence = played.expect("a command").sequence;
        for turn in 0..AMENDMENTS {
            let amendment =
                pb::Amendment { sequence, restore: turn % 2 == 1, reason: "a slip".into(), ..Default::default() };
            self.world
                .send(&mut self.grpc, vec![pb::AmendHistory { amendment: Some(Box::new(amendment)) }.into()])
                .await;
        }
    }

    /// Hides the words of a scene, which many rows of the state have.
    async fn redact(&mut self) {
        let scene = self.world.scene();
        let sequence = self.world.send(&mut self.grpc, scene).await.events[0].sequence;
        let redaction = pb::RedactEvent { sequence, reason: "a slip".into(), lift: false };
        self.world.send(&mut self.grpc, vec![redaction.into()]).await;
    }

    async fn invite(&mut self, role: pb::Role, characters: Vec<String>) -> String {
        let request =
            pb::CreateTokenRequest { campaign: CAMPAIGN.into(), role: role.into(), characters, ..Default::default() };
        self.grpc.call(request).await.token
    }

    /// What 50 open pages cost after a command: five are the GM's, and the rest are players'.
    async fn live_pages(&mut self, what: &str) {
        let mut cookies = vec![self.cookie.clone(); 5];
        for n in 0..45 {
            let token = self.invite(pb::Role::Player, vec![format!("hero-{n}")]).await;
            cookies.push(self.http.sign_in(&token).await);
        }
        let refetch = async |bench: &mut Self| {
            let mut bytes = 0;
            for cookie in &cookies {
                let headers = format!("{cookie}\r\naccept-encoding: gzip");
                bytes += bench.http.send(&format!("GET /c/{CAMPAIGN}"), &headers, "").await.len();
            }
            bytes
        };
        self.measure("", refetch).await;
        let (_, time, bytes) = self.costs.pop().expect("a cost");
        row(what, format!("{} of processor time, {} KB", ms(time), bytes / 1_000));
    }

    async fn bystander(&mut self) {
        let viewer = self.invite(pb::Role::Viewer, Vec::new()).await;
        play::create(&mut self.grpc, "other").await;
        let address = &self.server.address;
        let headers = format!("content-type: application/json\r\nauthorization: Bearer {viewer}");
        let verify = async || {
            let method = "POST /campaignledger.v1.AuditService/VerifyCampaign";
            Http::new(address).await.send(method, &headers, &json!({"campaign": CAMPAIGN}).to_string()).await.len()
        };
        let state = async |link: &mut Grpc| {
            drop(link.call(pb::GetStateRequest { campaign: "other".into(), ..Default::default() }).await)
        };
        let rate = tokio::select! {
            _ = join_all((0..48).map(|_| verify())) => panic!("the checks ended before they could be in anyone's way"),
            rate = load(std::slice::from_mut(&mut self.grpc), Duration::from_secs(3), state) => rate,
        };
        row("another campaign's `GetState` beside 48 full checks", format!("p99 {}", ms(rate.p99)));
    }
}

pub async fn measure() {
    for rule_set in [RuleSet::Trust, RuleSet::ContactPoints] {
        let mut columns = Vec::new();
        for size in SIZES.into_iter().filter(|size| is_chosen(&format!("{rule_set:?}, {}", size.name))) {
            let mut bench = Bench::new(rule_set, size).await;
            columns.push((size.name.to_owned(), bench.measure_all().await));
            if size.events == SIZES[2].events {
                bench.live_pages("50 live pages after a command").await;
                bench.bystander().await;
                bench.amend().await;
                columns.push((format!("after {AMENDMENTS} amendments"), bench.measure_all().await));
                bench.redact().await;
                bench.live_pages("50 live pages, where words were redacted").await;
                row("the server's peak memory", format!("{} MiB", bench.server.peak_memory()));
            }
        }
        let Some((_, first)) = columns.first() else { continue };
        let headings = Vec::from_iter(columns.iter().map(|(heading, _)| heading.as_str()));
        println!("\n| {rule_set:?}: ms (KB) | {} |\n|---|{}", headings.join(" | "), "---|".repeat(headings.len()));
        for (place, (what, ..)) in first.iter().enumerate() {
            let cell = |(_, costs): &(_, Costs)| {
                format!("{:.1} ({})", costs[place].1.as_secs_f64() * 1e3, costs[place].2.div_ceil(1_000))
            };
            row(what, Vec::from_iter(columns.iter().map(cell)).join(" | "));
        }
        println!();
    }
}
