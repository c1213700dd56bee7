//! The real binary, as a server and as a client.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader, Read},
    path::PathBuf,
    process::{Child, Command, ExitStatus, Output, Stdio},
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::words;

pub const BINARY: &str = env!("CARGO_BIN_EXE_campaign-ledger");
pub const ADMIN: &str = "an-admin-token-for-the-tests";

pub struct Server {
    pub home: TempDir,
    pub flags: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub api: Api,
    pub process: Option<Child>,
    /// The first paragraph that it printed.
    pub greeting: String,
}

/// Calls over JSON, in one campaign and with one token.
#[derive(Clone)]
pub struct Api {
    pub url: String,
    pub token: String,
    pub campaign: String,
    pub agent: ureq::Agent,
}

pub fn agent(patience: Duration) -> ureq::Agent {
    let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
    config.timeout_global(Some(patience)).build().into()
}

impl Server {
    /// Not yet started.
    pub fn with(flags: &[&str]) -> Self {
        let agent = agent(Duration::from_secs(90));
        let api = Api { url: String::new(), token: ADMIN.into(), campaign: "c".into(), agent };
        let variables = vec![("CAMPAIGN_LEDGER_ADMIN_TOKEN".into(), ADMIN.into())];
        Self {
            home: TempDir::new().unwrap(),
            flags: flags.iter().map(|flag| flag.to_string()).collect(),
            variables,
            api,
            process: None,
            greeting: String::new(),
        }
    }

    pub fn started(flags: &[&str]) -> Self {
        let mut server = Self::with(flags);
        server.start().unwrap();
        server
    }

    /// Started, with Ama and her contact Mira at Trust 3 in the campaign `c`.
    pub fn playing() -> Self {
        let server = Self::started(&[]);
        server.api.begin();
        server
    }

    /// As [`Self::playing`], and the kernel refuses it any memory past 768 MiB.
    pub fn capped() -> Self {
        let mut server = Self::with(&[]);
        // The allocator would otherwise reserve its address space a gibibyte at a time.
        server.variables.push(("MIMALLOC_ARENA_RESERVE".into(), "32MiB".into()));
        server.start().unwrap();
        #[cfg(target_os = "linux")]
        rlimit::prlimit(server.id() as i32, rlimit::Resource::DATA, Some((768 << 20, 768 << 20)), None).unwrap();
        server.api.begin();
        server
    }

    fn id(&self) -> u32 {
        self.process.as_ref().unwrap().id()
    }

    /// The most resident memory that it has had, where the system tells.
    ///
    /// Its code counts only as far as a release's goes, since an unoptimized build has twice as much.
    pub fn peak_mebibytes(&self) -> u64 {
        const RELEASE_CODE: u64 = 34;
        let status = fs::read_to_string(format!("/proc/{}/status", self.id())).unwrap_or_default();
        let mebibytes = |name: &str| {
            let size =
                status.lines().find_map(|line| line.strip_prefix(name)?.trim().strip_suffix(" kB")?.parse().ok());
            size.unwrap_or(0_u64) >> 10
        };
        mebibytes("VmHWM:") - mebibytes("RssFile:").saturating_sub(RELEASE_CODE)
    }

    pub fn data(&self) -> PathBuf {
        self.home.path().join("data")
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.home.path().join("log")).unwrap()).into()
    }

    /// The binary in this server's home, with none of the caller's settings.
    pub fn command(&self) -> Command {
        let mut command = Command::new(BINARY);
        command.env_clear().env("HOME", self.home.path()).current_dir(self.home.path()).stdin(Stdio::null());
        command
    }

    /// Starts it, on its old port if it had one. If it refuses, gives what it said.
    pub fn start(&mut self) -> Result<(), String> {
        // Each server has a loopback address to itself where it can, so nothing takes its port while it is down.
        let own = if cfg!(target_os = "linux") {
            format!("127.0.{}.{}:0", rand::random_range(1..255), rand::random_range(2..255))
        } else {
            "127.0.0.1:0".into()
        };
        let address = self.api.url.split_once("://").map_or(own.as_str(), |(_, address)| address);
        let mut command = self.command();
        command
            .arg("serve")
            .args(&self.flags)
            .arg("--data-dir")
            .arg(self.data())
            .env("CAMPAIGN_LEDGER_LISTEN", address)
            .envs(self.variables.clone());
        let mut process =
            command.stdout(Stdio::piped()).stderr(File::create(self.home.path().join("log")).unwrap()).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map(Result::unwrap);
        self.greeting = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join(" ");
        let Some(url) = self.greeting.split([' ', ',']).find(|word| word.contains("://")) else {
            assert!(!process.wait().unwrap().success());
            return Err(self.log());
        };
        (self.api.url, self.process) = (url.into(), Some(process));
        Ok(())
    }

    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.kill().unwrap();
            process.wait().unwrap();
        }
    }

    pub fn signal(&mut self, name: &str) -> ExitStatus {
        let mut process = self.process.take().unwrap();
        assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", process.id())]).status().unwrap().success());
        process.wait().unwrap()
    }

    pub fn stop(&mut self) {
        assert!(self.signal("TERM").success(), "{}", self.log());
    }

    pub fn client(&self, line: &str) -> Command {
        let mut command = self.command();
        command
            .args(shlex::split(line).unwrap())
            .env("CAMPAIGN_LEDGER_URL", &self.api.url)
            .env("CAMPAIGN_LEDGER_TOKEN", &self.api.token);
        command.env("CAMPAIGN_LEDGER_DATA_DIR", self.data());
        command
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        succeeded(&self.client(line).output().unwrap())
    }

    /// What a verb that fails says.
    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        let output = self.client(line).output().unwrap();
        assert!(!output.status.success(), "{line} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }
}

#[track_caller]
pub fn succeeded(output: &Output) -> String {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout.clone()).unwrap()
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Api {
    pub fn post(&self, method: &str, kind: &str, body: &[u8]) -> Result<http::Response<ureq::Body>, ureq::Error> {
        let request = self.agent.post(format!("{}/campaignledger.v1.{method}", self.url)).content_type(kind);
        request.header("authorization", format!("Bearer {}", self.token)).send(body)
    }

    /// The answer, or the error's body. A call that got no answer is `unavailable`.
    pub fn send(&self, method: &str, request: &Value) -> Result<Value, Value> {
        let lost = |error: ureq::Error| json!({"code": "unavailable", "message": error.to_string()});
        let mut response = self.post(method, "application/json", request.to_string().as_bytes()).map_err(lost)?;
        let body =
            serde_json::from_slice(&response.body_mut().with_config().limit(u64::MAX).read_to_vec().map_err(lost)?)
                .unwrap();
        if response.status() == 200 { Ok(body) } else { Err(body) }
    }

    pub fn call(&self, method: &str, mut request: Value) -> Result<Value, Value> {
        request["campaign"] = json!(self.campaign);
        self.send(method, &request)
    }

    pub fn attempt(&self, command: &str) -> Result<Value, Value> {
        self.call("LedgerService/Execute", words::request(command))
    }

    #[track_caller]
    pub fn when(&self, command: &str) -> Value {
        self.attempt(command).unwrap()
    }

    /// Plays any number of commands, in actions that fit in a request.
    #[track_caller]
    pub fn act(&self, lines: impl IntoIterator<Item = String>) {
        let lines = Vec::from_iter(lines);
        let longest = lines.iter().map(|line| json!(line).to_string().len()).max().unwrap();
        for some in lines.chunks((800_000 / (longest + 100)).min(1_000)) {
            let answer =
                self.call("LedgerService/Execute", words::action(&Vec::from_iter(some.iter().map(|line| &**line))));
            assert_eq!(answer.unwrap()["skipped"], Value::Null);
        }
    }

    pub fn import_roster(&self, file: impl AsRef<[u8]>) -> Result<Value, Value> {
        self.call("ExchangeService/ImportRoster", json!({"data": BASE64_STANDARD.encode(file)}))
    }

    pub fn create(&self, rule_set: &str) {
        self.call("LedgerService/CreateCampaign", json!({"name": "Test", "ruleSet": format!("RULE_SET_{rule_set}")}))
            .unwrap();
    }

    pub fn begin(&self) {
        self.create("TRUST");
        self.when("addCharacter name=Ama level=3 trustSheet.diplomacy=5");
        self.when("addNpc name=Mira trustSheet.diplomacy=2 trustSheet.skills.Forgery=3");
        self.when("grantContact character=ama npc=mira trust=3");
    }

    #[track_caller]
    pub fn state(&self) -> Value {
        self.call("LedgerService/GetState", json!({})).unwrap()
    }

    pub fn events(&self) -> Result<Vec<Value>, Value> {
        let (mut events, mut token) = (Vec::new(), json!(""));
        while !token.is_null() {
            let page = self.call("LedgerService/ListEvents", json!({"pageSize": 1000, "pageToken": token}))?;
            events.extend_from_slice(words::rows(&page["events"]));
            token = page["nextPageToken"].clone();
        }
        Ok(events)
    }

    #[track_caller]
    pub fn verify(&self) {
        let answer = self.call("AuditService/VerifyCampaign", json!({})).unwrap();
        assert_eq!(answer["ok"], true, "{answer}");
    }

    /// A new token's view, and its id.
    pub fn invite(&self, fields: &str) -> (Self, Value) {
        let made = self.call("AccessService/CreateToken", words::object(fields)).unwrap();
        (Self { token: made["token"].as_str().unwrap().into(), ..self.clone() }, made["tokenId"].clone())
    }

    /// The messages of a Connect stream, as they come. The last is the end of the stream.
    pub fn stream(&self, method: &str, mut request: Value) -> impl Iterator<Item = Value> + use<> {
        request["campaign"] = json!(self.campaign);
        let mut body = self
            .post(method, "application/connect+json", &framed(request.to_string().as_bytes()))
            .unwrap()
            .into_body()
            .into_reader();
        std::iter::from_fn(move || Some(serde_json::from_slice(&read_frame(&mut body)?.1).unwrap()))
    }

    pub fn get(&self, path: &str, header: (&str, &str)) -> (u16, String) {
        let mut response = self.agent.get(format!("{}{path}", self.url)).header(header.0, header.1).call().unwrap();
        (response.status().as_u16(), String::from_utf8_lossy(&response.body_mut().read_to_vec().unwrap()).into())
    }

    /// Posts a form of the console, and gives the answer's status and text.
    pub fn submit(&self, path: &str, cookie: &str, fields: &[(&str, &str)]) -> (u16, String) {
        let request =
            self.agent.post(format!("{}{path}", self.url)).header("origin", &self.url).header("cookie", cookie);
        let id = rand::random::<u64>().to_string();
        let mut response = request.send_form(fields.iter().copied().chain([("request", &*id)])).unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    /// Signs in to the console, and gives the cookie.
    pub fn sign_in(&self) -> String {
        let response = self
            .agent
            .post(format!("{}/sign-in", self.url))
            .header("origin", &self.url)
            .send_form([("secret", &self.token)])
            .unwrap();
        response.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap().into()
    }
}

pub fn framed(message: &[u8]) -> Vec<u8> {
    [&[0][..], &(message.len() as u32).to_be_bytes(), message].concat()
}

pub fn read_frame(body: &mut impl Read) -> Option<(u8, Vec<u8>)> {
    let mut prefix = [0; 5];
    body.read_exact(&mut prefix).ok()?;
    let mut message = vec![0; u32::from_be_bytes(prefix[1..].try_into().unwrap()) as usize];
    body.read_exact(&mut message).ok().map(|()| (prefix[0], message))
}
