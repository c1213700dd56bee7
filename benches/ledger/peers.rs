//! PostgreSQL, Message DB, UmaDB and Valkey, each storing two events a commit, and syncing them before it answers.

use std::{
    fs,
    net::{SocketAddr, TcpListener, TcpStream},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::TempDir;

use crate::{
    link::Grpc,
    percentile,
    play::{Rate, load},
};

/// An event of the mix's middling size, as the API gives it.
const EVENT: &str = r#"{"day":412,"actor":"GM","recordTime":"2026-01-01T20:15:00.123Z","rolls":[{"name":"task/p7-81","sides":20,"face":12,"source":"SERVER","byNpc":"p7"}],"taskChecked":{"character":"p7","npc":"p7","task":"p7-81","face":12,"passed":true,"stage":1}}"#;
const TABLE: &str =
    "(stream int, version bigint, request_id uuid UNIQUE, event jsonb NOT NULL, PRIMARY KEY (stream, version))";

fn psql(database: &str, sql: &str) {
    let status =
        Command::new("psql").args(["-qX", "-v", "ON_ERROR_STOP=1", "-o", "/dev/null", database, "-c", sql]).status();
    assert!(status.expect("psql; run this through scripts/bench").success());
}

/// Each client appends to a stream of its own.
fn pgbench(database: &str, script: &str, callers: usize, time: Duration) -> Rate {
    let folder = TempDir::new().expect("a folder");
    fs::write(folder.path().join("script"), format!("\\set version :version + 2\n{script}")).expect("a script");
    let flags = format!(
        "-n -M prepared -f script -D version=-2 -c {callers} -j {} -T {} --log --sampling-rate 0.1",
        callers.min(2),
        time.as_secs()
    );
    let mut command = Command::new("pgbench");
    let output = command
        .args(flags.split(' '))
        .arg(database)
        .current_dir(&folder)
        .env("PGOPTIONS", "-c search_path=message_store,public")
        .output();
    let output = output.expect("pgbench");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let rate = String::from_utf8_lossy(&output.stdout)
        .lines()
        .find_map(|line| line.strip_prefix("tps = ")?.split(' ').next()?.parse().ok());
    let logs: String = fs::read_dir(&folder)
        .expect("its logs")
        .flatten()
        .filter_map(|file| fs::read_to_string(file.path()).ok())
        .collect();
    let mut times: Vec<Duration> =
        logs.lines().filter_map(|line| line.split(' ').nth(2)?.parse().ok().map(Duration::from_micros)).collect();
    Rate { per_second: rate.expect("a rate"), p99: percentile(&mut times, 0.99) }
}

pub fn postgres(callers: usize, time: Duration) -> Rate {
    psql(
        "postgres",
        &format!(
            "SET client_min_messages = warning; DROP TABLE IF EXISTS events; CREATE TABLE events {TABLE}; CHECKPOINT"
        ),
    );
    let literal = EVENT.replace(':', "\\x3a");
    let insert = format!(
        "INSERT INTO events VALUES (:client_id, :version, gen_random_uuid(), E'{literal}'), (:client_id, :version::bigint + 1, NULL, E'{literal}');"
    );
    pgbench("postgres", &insert, callers, time)
}

/// The URL of a database that has none of the ledger's tables.
pub fn empty_database() -> String {
    let tables = "ledger_settings, ledger_campaigns, ledger_entries, ledger_credentials";
    psql("postgres", &format!("SET client_min_messages = warning; DROP TABLE IF EXISTS {tables}; CHECKPOINT"));
    std::env::var("CAMPAIGN_LEDGER_TEST_POSTGRES").expect("a database; run this through scripts/bench")
}

pub fn message_db(callers: usize, time: Duration) -> Rate {
    psql("message_store", "TRUNCATE message_store.messages; CHECKPOINT");
    let literal = EVENT.replace(':', "\\x3a");
    // Message DB locks a whole category for each write, so each stream is given its own.
    let write = |expected: &str| {
        format!(
            "write_message(gen_random_uuid()::varchar, 'campaign' || :client_id || '-1', 'Played', E'{literal}', NULL, {expected})"
        )
    };
    pgbench(
        "message_store",
        &format!("SELECT {}, {};", write(":version::bigint - 1"), write(":version::bigint")),
        callers,
        time,
    )
}

/// The best of three warm reads of a whole table.
pub fn postgres_copy(rows: u64) -> Duration {
    let fill = format!(
        "INSERT INTO replayed SELECT 1, n, CASE WHEN n % 2 = 0 THEN gen_random_uuid() END, '{EVENT}' FROM generate_series(1, {rows}) n"
    );
    psql("postgres", &format!("CREATE TABLE replayed {TABLE}; {fill}"));
    psql("postgres", "VACUUM replayed");
    psql("postgres", "CHECKPOINT");
    let copy = |_| {
        let started = Instant::now();
        psql("postgres", "COPY replayed TO STDOUT");
        started.elapsed()
    };
    (0..3).map(copy).min().expect("three")
}

/// The fields of UmaDB's `Append` that are used here.
mod uma {
    #[derive(Clone, prost::Message)]
    pub struct Event {
        #[prost(string, tag = "1")]
        pub kind: String,
        #[prost(string, repeated, tag = "2")]
        pub tags: Vec<String>,
        #[prost(bytes, tag = "3")]
        pub data: Vec<u8>,
    }

    #[derive(prost::Message)]
    pub struct Tags {
        #[prost(string, repeated, tag = "2")]
        pub tags: Vec<String>,
    }

    #[derive(prost::Message)]
    pub struct Query {
        #[prost(message, repeated, tag = "1")]
        pub items: Vec<Tags>,
    }

    #[derive(prost::Message)]
    pub struct Condition {
        #[prost(message, optional, tag = "1")]
        pub fail_if_events_match: Option<Query>,
        #[prost(uint64, optional, tag = "2")]
        pub after: Option<u64>,
    }

    #[derive(prost::Message)]
    pub struct Append {
        #[prost(message, repeated, tag = "1")]
        pub events: Vec<Event>,
        #[prost(message, optional, tag = "2")]
        pub condition: Option<Condition>,
    }

    #[derive(prost::Message)]
    pub struct Appended {
        #[prost(uint64, tag = "1")]
        pub position: u64,
    }
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _stopped_already = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").and_then(|probe| probe.local_addr()).expect("a port")
}

fn start(server: &mut Command, folder: &TempDir, address: SocketAddr) -> Running {
    let child = server.current_dir(folder).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    let running = Running(child.unwrap_or_else(|error| panic!("{server:?}: {error}; run this through scripts/bench")));
    let is_up = |_| TcpStream::connect(address).inspect_err(|_| std::thread::sleep(Duration::from_millis(50))).is_ok();
    assert!((0..200).any(is_up), "{server:?} did not start");
    running
}

/// `valkey-benchmark` can't keep a version for each stream, so the script checks that no append was torn.
const APPEND_TWO: &str = "
    if server.call('XLEN', KEYS[1]) % 2 ~= 0 then return server.error_reply('stale') end
    server.call('XADD', KEYS[1], '*', 'event', ARGV[1])
    return server.call('XADD', KEYS[1], '*', 'event', ARGV[1])";

/// Each caller sends `depth` appends before it waits for their answers.
pub fn valkey(callers: usize, depth: usize, time: Duration) -> Rate {
    let folder = TempDir::new().expect("a folder");
    let address = free_address();
    let port = address.port();
    let flags = format!("--bind 127.0.0.1 --port {port} --appendonly yes --appendfsync always");
    let _server = start(Command::new("valkey-server").args(flags.split(' ')), &folder, address);
    let run = |program: &str, flags: String, last: &str| {
        let output = Command::new(program).args(flags.split(' ')).arg(last).output().expect("Valkey's tools");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    };
    let script = run("valkey-cli", format!("-p {port} SCRIPT LOAD"), APPEND_TWO);
    let load = format!("-c {callers} -r {callers} -P {depth} --duration {}", time.as_secs());
    let table = run("valkey-benchmark", format!("-p {port} --csv {load} EVALSHA {script} 1 s__rand_int__"), EVENT);
    // The last line ends with the rate, and then in milliseconds the mean, the least, p50, p95, p99 and the most.
    let from_end = |place| -> f64 {
        table.rsplit(',').nth(place).and_then(|cell| cell.trim_matches('"').parse().ok()).expect("a figure")
    };
    Rate { per_second: from_end(6), p99: Duration::from_secs_f64(from_end(1) / 1e3) }
}

pub async fn umadb(callers: usize, connections: usize, time: Duration) -> Rate {
    let folder = TempDir::new().expect("a folder");
    let address = free_address();
    let _server = start(Command::new("umadb").args(["--listen", &address.to_string()]), &folder, address);
    let links = Grpc::pool(&address.to_string(), callers, connections).await;
    let mut streams =
        Vec::from_iter((0..).zip(links).map(|(stream, link)| (link, vec![format!("campaign:{stream}")], 0)));
    let append = async |(link, tags, after): &mut (Grpc, Vec<String>, u64)| {
        let event = uma::Event { kind: "Played".into(), tags: tags.clone(), data: EVENT.into() };
        let condition = uma::Condition {
            fail_if_events_match: Some(uma::Query { items: vec![uma::Tags { tags: tags.clone() }] }),
            after: Some(*after),
        };
        let request = uma::Append { events: vec![event; 2], condition: Some(condition) };
        *after = link.unary::<uma::Appended>("umadb.v1.DCB/Append", &request).await.position;
    };
    load(&mut streams, time, append).await
}
