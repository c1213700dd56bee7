//! What stands between a node and PostgreSQL, or beside it: a network that fails, a pooler, and a standby.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
    thread,
};

use super::{eventually, wait};

pub fn variable(name: &str) -> String {
    std::env::var(format!("CAMPAIGN_LEDGER_TEST_{name}")).expect("run this through scripts/with-postgres")
}

/// Runs statements, and gives the first value that they select.
pub fn sql(url: &str, statements: &str) -> Option<String> {
    wait(async {
        let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        client.simple_query(statements).await.unwrap().iter().find_map(|message| match message {
            tokio_postgres::SimpleQueryMessage::Row(row) => row.get(0).map(String::from),
            _ => None,
        })
    })
}

/// A new, empty database.
pub fn new_database() -> String {
    let (url, name) = (variable("POSTGRES"), format!("test_{:x}", rand::random::<u64>()));
    sql(&url, &format!("CREATE DATABASE {name}"));
    format!("{}/{name}", url.rsplit_once('/').unwrap().0)
}

pub fn port_of(url: &str) -> u16 {
    url::Url::parse(url).unwrap().port().unwrap()
}

pub fn at_port(url: &str, port: u16) -> String {
    url.replace(&format!(":{}/", port_of(url)), &format!(":{port}/"))
}

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Runs a line of shell as the database's owner, in its home.
fn as_owner(line: &str) -> bool {
    let quoted = shlex::try_quote(line).unwrap();
    Command::new("sh").args(["-c", &format!("{} sh -c {quoted}", variable("PG_OWNER"))]).status().unwrap().success()
}

/// A server that runs until this is dropped.
pub struct Beside {
    pub port: u16,
    stop: String,
}

impl Beside {
    /// A streaming standby of the database.
    pub fn standby() -> Self {
        let (port, control) = (free_port(), "pg_ctl --silent --pgdata standby --log standby.log");
        assert!(as_owner(&format!(
            "pg_basebackup --pgdata standby --write-recovery-conf --checkpoint fast --no-sync &&
             {control} --options '-p {port}' start"
        )));
        Self { port, stop: format!("{control} stop --mode immediate; rm -r standby") }
    }

    /// PgBouncer in transaction mode, with fewer connections than a node wants.
    pub fn pooler() -> Self {
        let (port, database) = (free_port(), port_of(&variable("POSTGRES")));
        let settings = format!(
            "[databases]\n* = host=127.0.0.1 port={database} user=ledger\n[pgbouncer]\nlisten_addr = 127.0.0.1\n\
             listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\ndefault_pool_size = 6\n\
             logfile = pooler.log\npidfile = pooler.pid"
        );
        assert!(as_owner(&format!("echo '{settings}' >pooler.ini && pgbouncer --quiet --daemon pooler.ini")));
        eventually("the pooler listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
        Self { port, stop: "kill $(cat pooler.pid)".into() }
    }
}

impl Drop for Beside {
    fn drop(&mut self) {
        as_owner(&self.stop);
    }
}

/// Passes connections on to a database.
pub struct Relay {
    pub port: u16,
    target: Mutex<u16>,
    links: Mutex<Vec<(TcpStream, Arc<AtomicBool>)>>,
    /// New connections are silent too.
    pub is_down: AtomicBool,
    /// How often a node has sent something. A statement is one such message.
    pub messages: AtomicUsize,
}

impl Relay {
    pub fn to(target: u16) -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Arc::new(Self {
            port: listener.local_addr().unwrap().port(),
            target: target.into(),
            links: Mutex::default(),
            is_down: false.into(),
            messages: 0.into(),
        });
        let accepting = relay.clone();
        thread::spawn(move || listener.incoming().for_each(|node| accepting.connect(node.unwrap())));
        relay
    }

    fn connect(self: &Arc<Self>, node: TcpStream) {
        let Ok(database) = TcpStream::connect(("127.0.0.1", *self.target.lock().unwrap())) else { return };
        let is_silent = Arc::new(AtomicBool::new(self.is_down.load(SeqCst)));
        for (from, to, counts) in [(&node, &database, 1), (&database, &node, 0)] {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            let (relay, is_silent) = (self.clone(), is_silent.clone());
            to.set_nodelay(true).unwrap();
            thread::spawn(move || {
                let mut bytes = vec![0; 1 << 16];
                while let Ok(count @ 1..) = from.read(&mut bytes) {
                    relay.messages.fetch_add(counts, SeqCst);
                    if !is_silent.load(SeqCst) && to.write_all(&bytes[..count]).is_err() {
                        break;
                    }
                }
                _ = to.shutdown(Shutdown::Both);
            });
        }
        self.links.lock().unwrap().push((node, is_silent));
    }

    /// The connections that are open stay so, and carry nothing more.
    pub fn silence(&self) {
        self.links.lock().unwrap().iter().for_each(|(_, is_silent)| is_silent.store(true, SeqCst));
    }

    /// Cuts every connection, and sends new ones to another server.
    pub fn fail_over(&self, target: u16) {
        *self.target.lock().unwrap() = target;
        self.links.lock().unwrap().drain(..).for_each(|(node, _)| _ = node.shutdown(Shutdown::Both));
    }
}
