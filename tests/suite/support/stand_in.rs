//! A stand-in for Discord on loopback. It speaks REST and the Gateway, and notes each breach of a documented limit.

use std::{
    collections::{HashMap, VecDeque},
    io::Write,
    sync::Arc,
    time::{Duration, Instant},
};

use axum::{
    Json, Router,
    body::Bytes,
    extract::State,
    response::{IntoResponse, Response},
};
use futures_util::{SinkExt, StreamExt};
use http::{HeaderMap, Method, StatusCode, Uri};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::task::AbortOnDropHandle;
use tokio_websockets::{CloseCode, Message, ServerBuilder};

use super::{wait, words::rows};

pub const BOT_TOKEN: &str = "the.bots.token";
pub const APPLICATION: &str = "1000";
/// Discord's is 5 seconds, which would make the tests slow.
const BUCKET: (u32, Duration) = (5, Duration::from_millis(200));

/// What happens to the next post to a channel.
pub enum Fault {
    Limited {
        global: bool,
    },
    /// It is not taken.
    Status(u16),
    /// It is taken, and the answer is a proxy's error.
    LostAnswer,
    /// It is taken, and never answered.
    Hang,
}

pub struct Exchange {
    pub sent: Instant,
    pub first: Option<Value>,
    /// The edits and follow-ups.
    pub messages: Vec<Value>,
}

#[derive(Default)]
pub struct World {
    pub breaches: Vec<String>,
    pub commands: Value,
    /// All that anyone in a channel can read.
    pub posts: Vec<Value>,
    pub tries: usize,
    pub edits: usize,
    pub faults: VecDeque<Fault>,
    /// By the interaction's token.
    pub exchanges: HashMap<String, Exchange>,
    /// Every event of the session. An event's place, from 2, is its sequence.
    pub events: Vec<Value>,
    pub identifies: usize,
    pub resumes: usize,
    pub sessions_used: u32,
    /// Ends the connection once: with this close code, or for 0 with no goodbye.
    pub close: Option<u16>,
    gateway: String,
    closed_until: Option<Instant>,
    bucket: Option<(Instant, u32)>,
}

pub struct StandIn {
    pub url: String,
    pub world: Arc<Mutex<World>>,
    _tasks: [AbortOnDropHandle<()>; 2],
}

impl StandIn {
    pub fn start() -> Self {
        wait(async {
            let (rest, gateway) =
                (TcpListener::bind("127.0.0.1:0").await.unwrap(), TcpListener::bind("127.0.0.1:0").await.unwrap());
            let url = format!("http://{}", rest.local_addr().unwrap());
            let world = Arc::new(Mutex::new(World {
                gateway: format!("ws://{}", gateway.local_addr().unwrap()),
                ..World::default()
            }));
            let router = Router::new().fallback(answer).with_state(world.clone());
            let shared = world.clone();
            let tasks = [
                tokio::spawn(async { axum::serve(rest, router).await.unwrap() }),
                tokio::spawn(async move {
                    while let Ok((socket, _)) = gateway.accept().await {
                        tokio::spawn(converse(socket, shared.clone()));
                    }
                }),
            ];
            Self { url, world, _tasks: tasks.map(AbortOnDropHandle::new) }
        })
    }
}

async fn converse(socket: TcpStream, world: Arc<Mutex<World>>) -> Option<()> {
    let (request, mut socket) = ServerBuilder::new().accept(socket).await.ok()?;
    let text = |value: Value| Message::text(value.to_string());
    socket.send(text(json!({"op": 10, "d": {"heartbeat_interval": 41_250}}))).await.ok()?;
    // How many events this connection has been given, once it has a session.
    let mut given: Option<usize> = None;
    loop {
        let mut out = Vec::new();
        if let Ok(message) = tokio::time::timeout(Duration::from_millis(5), socket.next()).await {
            let message: Value = serde_json::from_str(message?.ok()?.as_text()?).unwrap();
            let (data, mut world) = (&message["d"], world.lock());
            match message["op"].as_u64() {
                Some(1) => out.push(json!({"op": 11})),
                Some(2) => {
                    world.check(data["intents"] == 0, "it asks for intents");
                    world.identifies += 1;
                    let ready = json!({"session_id": "s", "resume_gateway_url": format!("{}/resume", world.gateway)});
                    out.push(json!({"op": 0, "t": "READY", "s": 1, "d": ready}));
                    given = Some(0);
                }
                Some(6) => {
                    world.check(
                        data["session_id"] == "s" && request.uri().path().starts_with("/resume"),
                        "a wrong resume",
                    );
                    world.resumes += 1;
                    given = Some(data["seq"].as_u64()? as usize - 1);
                    out.push(json!({"op": 0, "t": "RESUMED", "s": data["seq"], "d": {}}));
                }
                _ => world.check(false, "an unknown opcode"),
            }
        }
        let mut close = None;
        if let Some(given) = &mut given {
            let mut world = world.lock();
            close = world.close.take();
            for event in world.events[*given..].iter().filter(|_| close.is_none()) {
                *given += 1;
                out.push(json!({"op": 0, "t": "INTERACTION_CREATE", "s": *given + 1, "d": event}));
            }
        }
        for message in out {
            socket.send(text(message)).await.ok()?;
        }
        match close {
            Some(0) => return None,
            Some(code) => return socket.send(Message::close(CloseCode::try_from(code).ok(), "")).await.ok(),
            None => {}
        }
    }
}

fn units(text: &Value) -> usize {
    text.as_str().unwrap_or_default().encode_utf16().count()
}

fn refusal(status: u16, body: Value) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
}

async fn answer(
    State(world): State<Arc<Mutex<World>>>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let path = uri.path().strip_prefix("/api/v10/").unwrap();
    // `scripts/check-discord-requests` holds these to Discord's own description.
    if let Ok(file) = std::env::var("DISCORD_REQUESTS") {
        let line = format!("{}\n", json!({"method": method.as_str(), "path": format!("/{path}"), "body": body}));
        std::fs::File::options().create(true).append(true).open(file).unwrap().write_all(line.as_bytes()).unwrap();
    }
    let is_signed = headers.get("authorization").is_some_and(|value| *value == format!("Bot {BOT_TOKEN}"));
    let response = world.lock().answer(method.as_str(), &Vec::from_iter(path.split('/')), is_signed, body);
    match response {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

impl World {
    fn check(&mut self, holds: bool, breach: &str) {
        self.breaches.extend((!holds).then(|| breach.to_owned()));
    }

    fn answer(&mut self, method: &str, path: &[&str], is_signed: bool, body: Value) -> Option<Response> {
        let answer = match (method, path) {
            ("POST", ["interactions", _, token, "callback"]) => return Some(self.first_answer(token, body)),
            ("PATCH", ["webhooks", APPLICATION, token, "messages", "@original"])
            | ("POST", ["webhooks", APPLICATION, token]) => {
                self.check_message(&body);
                self.check(self.exchanges[*token].first.is_some(), "a message before the first answer");
                if method == "POST" && body["flags"].as_u64().unwrap_or(0) & 64 == 0 {
                    self.posts.push(body.clone());
                }
                self.exchanges.get_mut(*token)?.messages.push(body);
                json!({})
            }
            _ if !is_signed => return Some(refusal(401, json!({"message": "401: Unauthorized", "code": 0}))),
            ("GET", ["applications", "@me"]) => json!({"id": APPLICATION}),
            ("GET", ["gateway", "bot"]) => {
                let limit = json!({"total": 1000, "remaining": 1000 - self.sessions_used, "reset_after": 600_000});
                json!({"url": self.gateway, "shards": 1, "session_start_limit": limit})
            }
            ("PUT", ["applications", APPLICATION, "commands"]) => {
                rows(&body).iter().for_each(|command| self.check_command(command));
                self.commands = body.clone();
                body
            }
            ("POST", ["channels", _, "messages"]) => return self.post(body),
            ("PATCH", ["channels", _, "messages", id]) => {
                self.check_message(&body);
                self.edits += 1;
                let post = &mut self.posts[id.parse::<usize>().unwrap()];
                if post["deleted"] == true {
                    return Some(refusal(404, json!({"message": "Unknown Message", "code": 10_008})));
                }
                post["content"] = body["content"].clone();
                json!({"id": id})
            }
            _ => panic!("{method} {path:?}"),
        };
        Some(Json(answer).into_response())
    }

    fn check_command(&mut self, command: &Value) {
        let is_name = |name: &str| (1..=32).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_lowercase());
        self.check(is_name(command["name"].as_str().unwrap()), "a command's name");
        self.check((1..=100).contains(&units(&command["description"])), "a description's length");
        let options = rows(&command["options"]);
        self.check(command.to_string().len() <= 8_000 && options.len() <= 25, "a command's size");
        self.check(
            options.is_sorted_by_key(|option| option["required"] != true),
            "an optional field before a required one",
        );
        options.iter().for_each(|option| self.check_command(option));
    }

    fn check_message(&mut self, body: &Value) {
        let known = ["content", "allowed_mentions", "flags", "components", "nonce", "enforce_nonce"];
        self.check(body.as_object().unwrap().keys().all(|key| known.contains(&&**key)), "a misspelt field");
        self.check((1..=2_000).contains(&units(&body["content"])), "a message's length");
        self.check(body["allowed_mentions"]["parse"] == json!([]), "mentions are parsed");
        self.check(units(&body["nonce"]) <= 25, "a nonce's length");
        let buttons = rows(&body["components"][0]["components"]);
        self.check(
            buttons.len() <= 5 && buttons.iter().all(|button| units(&button["custom_id"]) <= 100),
            "the buttons",
        );
    }

    fn first_answer(&mut self, token: &str, body: Value) -> Response {
        let exchange = &self.exchanges[token];
        if exchange.first.is_some() {
            return refusal(400, json!({"message": "Interaction has already been acknowledged.", "code": 40_060}));
        }
        self.check(exchange.sent.elapsed() < Duration::from_secs(3), "no first answer within 3 seconds");
        self.check(body["type"] != 5 || body["data"]["flags"] == 64, "an answer that is not private");
        let choices = rows(&body["data"]["choices"]);
        let fits = |choice: &Value| (1..=100).contains(&units(&choice["name"])) && units(&choice["value"]) <= 100;
        self.check(choices.len() <= 25 && choices.iter().all(fits), "the choices");
        self.exchanges.get_mut(token).unwrap().first = Some(body);
        StatusCode::NO_CONTENT.into_response()
    }

    fn post(&mut self, body: Value) -> Option<Response> {
        let now = Instant::now();
        self.tries += 1;
        self.check_message(&body);
        self.check(self.closed_until.is_none_or(|until| until <= now), "a request before retry_after");
        let (reset, used) = self.bucket.filter(|(reset, _)| *reset > now).unwrap_or((now + BUCKET.1, 0));
        self.bucket = Some((reset, used + 1));
        self.check(used < BUCKET.0, "a request past its bucket");
        let fault = self.faults.pop_front();
        let repeated =
            self.posts.iter().position(|post| body["enforce_nonce"] == true && post["nonce"] == body["nonce"]);
        // A message's id is its place.
        let id = repeated.unwrap_or(self.posts.len()).to_string();
        if matches!(fault, None | Some(Fault::LostAnswer | Fault::Hang)) && repeated.is_none() {
            self.posts.push(body);
        }
        Some(match fault {
            Some(Fault::Limited { global }) => {
                self.closed_until = Some(now + Duration::from_millis(400));
                refusal(429, json!({"message": "You are being rate limited.", "retry_after": 0.4, "global": global}))
            }
            Some(Fault::Status(status)) => refusal(status, json!({"message": "Missing Access", "code": 50_001})),
            Some(Fault::LostAnswer) => (StatusCode::BAD_GATEWAY, "<html>").into_response(),
            Some(Fault::Hang) => return None,
            None => {
                let headers = [
                    ("x-ratelimit-bucket", "posts".to_owned()),
                    ("x-ratelimit-limit", BUCKET.0.to_string()),
                    ("x-ratelimit-remaining", BUCKET.0.saturating_sub(used + 1).to_string()),
                    ("x-ratelimit-reset-after", (reset - now).as_secs_f64().to_string()),
                ];
                (headers, Json(json!({"id": id}))).into_response()
            }
        })
    }
}
