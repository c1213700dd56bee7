//! Starting the service, keeping it running, and stopping it cleanly.

mod connections;
pub mod demo;
mod greeting;
pub mod local;
pub mod options;
mod socket;
mod tls;

use std::{net::SocketAddr, path::Path, sync::Arc, time::Duration};

use anyhow::{Context, bail};
use axum::routing::get;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tonic_health::{ServingStatus, server::HealthReporter};

use self::options::{ServeOptions, StoreOptions};
use crate::{
    access::{self, Gate},
    api, console,
    error::{Refusal, blocking},
    exchange::{
        backup::{self, Backups, Round},
        restore::{self, CACHE_FOLDER},
    },
    files,
    ledger::Ledger,
    limits, pb,
    service::{App, Reach},
    store::{Embedded, Postgres, Store},
};

const SHORTEST_ADMIN_TOKEN: usize = 16;

/// Opens the store, and all that serves it, without listening.
pub async fn open(options: &StoreOptions, admin_token: &str) -> anyhow::Result<Arc<App>> {
    let data = options.data_dir()?;
    let backups = options.backup_dir()?;
    files::private_dir(&data).with_context(|| format!("the data folder {} can't be made", data.display()))?;
    let store = match &options.store {
        Some(url) => Store::Postgres(Postgres::open(url).await?),
        None => {
            let has_backups = backup::files_in(&backups).is_ok_and(|files| !files.is_empty());
            let refuse = || {
                let restore = options.restore_command();
                format!(
                    "{} has no campaigns, but {} has backups. Run `{restore}` to bring them back, or move them away to start afresh",
                    data.display(),
                    backups.display()
                )
            };
            if !Embedded::is_in(&data)? && has_backups {
                bail!(refuse());
            }
            let folder = data.clone();
            let store = match blocking(move || Embedded::open(&folder)).await {
                Err(error) if error.refusal == Refusal::StoreDamaged => {
                    bail!("{error}: `{}`", options.restore_command())
                }
                opened => opened?,
            };
            if has_backups && store.is_empty() {
                bail!(refuse());
            }
            restore::remove_leftovers(&data);
            Store::Embedded(store)
        }
    };
    let ledger = Ledger::open(store, data.join(CACHE_FOLDER)).await?;
    let backups = Arc::new(Backups::new(backups, options.backup_dir.is_some(), data.clone(), ledger.clone()));
    Ok(Arc::new(App {
        gate: Gate::new(ledger, admin_token),
        backups,
        scratch: data,
        reach: Default::default(),
        stopping: CancellationToken::new(),
    }))
}

/// The given token, or the one in the data folder, which is made on the first start.
fn admin_token(options: &ServeOptions, data: &Path) -> anyhow::Result<String> {
    let path = options.admin_token_file.clone().unwrap_or_else(|| data.join(local::ADMIN_TOKEN_FILE));
    let token = match std::env::var("CAMPAIGN_LEDGER_ADMIN_TOKEN").ok().filter(|token| !token.is_empty()) {
        Some(token) => token,
        None if path.exists() || options.admin_token_file.is_some() => std::fs::read_to_string(&path)
            .with_context(|| format!("the admin token in {} can't be read", path.display()))?,
        None => {
            let token = access::new_secret();
            let written =
                files::private_dir(data).and_then(|()| files::write_private(&path, format!("{token}\n").as_bytes()));
            written.with_context(|| format!("the admin token can't be written to {}", path.display()))?;
            token
        }
    };
    let token = token.trim();
    if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        bail!("the admin token must be printable ASCII with no spaces, such as the output of `openssl rand -hex 32`");
    }
    if token.len() < SHORTEST_ADMIN_TOKEN && !options.is_local() {
        bail!(
            "an admin token that others can reach needs at least {SHORTEST_ADMIN_TOKEN} characters; try `openssl rand -hex 32`"
        );
    }
    Ok(token.to_owned())
}

async fn listen(address: SocketAddr) -> anyhow::Result<TcpListener> {
    let bind = || {
        let socket = if address.is_ipv4() { tokio::net::TcpSocket::new_v4() } else { tokio::net::TcpSocket::new_v6() }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        socket.listen(4_096)
    };
    bind().with_context(|| format!("can't listen on {address}; stop what is using it, or name another address"))
}

/// Resolves at SIGTERM or Ctrl-C. The handlers are in place once this returns.
pub fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        let mut interrupt = signal(SignalKind::interrupt())?;
        Ok(async move {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        })
    }
    #[cfg(not(unix))]
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

pub async fn serve(options: ServeOptions) -> anyhow::Result<()> {
    options.check()?;
    let data = options.storage.data_dir()?;
    let door = options.door(&data)?;
    let stop = stop_signal()?;
    let _as_many_as_allowed = rlimit::increase_nofile_limit(2 * limits::CONNECTIONS as u64);
    let token = admin_token(&options, &data)?;
    let app = open(&options.storage, &token).await?;
    // A large commit waits in a file, and the system's folder for those may itself be in memory.
    let _set_once = tempfile::env::override_temp_dir(&data);
    let listener = listen(options.address()).await?;
    let metrics = match options.metrics_listen {
        Some(address) => Some(listen(address).await?),
        None => None,
    };
    let own_url = options.own_url(listener.local_addr()?);
    let url = options.public_url.clone().unwrap_or(own_url.clone());
    let on_home_network = options.lan.then_some(Reach::HomeNetwork(listener.local_addr()?));
    if let Some(reach) = options.public_url.clone().map(Reach::At).or(on_home_network) {
        app.reach.get_or_init(|| reach);
    }
    let admin = app.gate.authenticate(&token).await?;
    if options.demo {
        demo::play(&app, &admin).await.context("the sample campaigns could not be played")?;
    }
    // A certificate is for the public name. Without one, a client on this machine need not go round by the proxy.
    let _beacon = local::Beacon::light(&data, if options.tls_cert.is_some() { &url } else { &own_url });

    let (reporter, health) = tonic_health::server::health_reporter();
    let site = console::Site { public_url: options.public_url.clone() };
    let router = api::router(&app, options.allow_origin.clone(), tonic::service::Routes::new(health))?
        .merge(console::router(&app, site));
    let link = app.call(&admin, pb::CreateSignInLinkRequest::default()).await?.path;
    tracing::info!(url, data = %data.display(), "serving");
    let greeting = greeting::greeting(&url, &link, &data, &app, &options);
    // Nobody may be reading, and the service runs all the same.
    let _unread = std::io::Write::write_all(&mut std::io::stdout(), greeting.as_bytes());

    let serving = tokio::spawn(connections::serve(listener, door, app.clone(), router));
    let serving_metrics = async {
        match metrics {
            Some(listener) => {
                drop(axum::serve(listener, axum::Router::new().route("/metrics", get(api::metrics))).await)
            }
            None => std::future::pending().await,
        }
    };
    tokio::select! {
        () = stop => {}
        _ = async { tokio::join!(app.gate.ledger.tend(), app.backups.keep(), sweep_credentials(&app), report_health(&app, &reporter), serving_metrics) } => {}
    }

    tracing::info!("stopping: finishing the calls under way");
    report_stop(reporter).await;
    app.stopping.cancel();
    serving.await?;
    app.gate.ledger.evict(0).await;
    let backed_up = app.backups.run(Round::default()).await;
    app.gate.ledger.close().await;

    backed_up.context("the server stopped, but its backups are behind")?;
    tracing::info!("stopped");
    Ok(())
}

async fn sweep_credentials(app: &App) {
    loop {
        if let Err(error) = app.gate.sweep().await {
            tracing::warn!(%error, "ended links and sessions were not removed");
        }
        tokio::time::sleep(Duration::from_secs(60 * 60)).await;
    }
}

/// Each service, and the empty name for the whole server.
fn health_names() -> Vec<String> {
    pb::POOL.services().map(|service| service.full_name().to_owned()).chain([String::new()]).collect()
}

/// A watcher of health gets this last status, and its stream then ends, so that it does not hold up the stop.
async fn report_stop(mut reporter: HealthReporter) {
    for name in health_names() {
        reporter.set_service_status(&name, ServingStatus::NotServing).await;
        reporter.clear_service_status(&name).await;
    }
}

async fn report_health(app: &App, reporter: &HealthReporter) {
    let names = health_names();
    let mut reported = None;
    loop {
        let status = if app.is_ready().await { ServingStatus::Serving } else { ServingStatus::NotServing };
        if reported.replace(status) != Some(status) {
            for name in &names {
                reporter.set_service_status(name, status).await;
            }
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}
