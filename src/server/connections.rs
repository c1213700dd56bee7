//! Accepting connections, holding each to its limits, and draining them at a stop.

use std::{
    convert::Infallible,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{
    Router,
    body::Body,
    extract::Request,
    response::{IntoResponse, Redirect},
};
use futures_util::FutureExt;
use hyper::{body::Incoming, service::service_fn};
use hyper_util::{
    rt::{TokioExecutor, TokioIo, TokioTimer},
    server::conn::auto,
};
use tokio::{
    io::{AsyncRead, AsyncWrite},
    net::{TcpListener, TcpStream},
    sync::Semaphore,
    time::{sleep, timeout},
};
use tower::ServiceExt;

use super::{
    socket::Gathering,
    tls::{Door, Entry},
};
use crate::{
    api,
    console::OverTls,
    limits::{CONNECTIONS, IDLE, STREAMS_PER_CONNECTION},
    metrics::METRICS,
    service::App,
    waves::in_waves,
};

/// How long a stop waits for calls under way. Their commands finish in any case.
const DRAIN: Duration = Duration::from_secs(5);
const HANDSHAKE: Duration = Duration::from_secs(10);
/// What may wait in the server for a reader who has stalled.
const SEND_BUFFER: usize = 32 << 10;

/// Serves until the app is stopping and its calls have drained.
pub async fn serve(listener: TcpListener, door: Door, app: Arc<App>, router: Router) {
    let door = Arc::new(door);
    let places = Arc::new(Semaphore::new(CONNECTIONS));
    while let Some(accepted) = app.stopping.run_until_cancelled(listener.accept()).await {
        let Ok((socket, _)) = accepted.inspect_err(|error| tracing::warn!(%error, "a connection was not accepted"))
        else {
            sleep(Duration::from_millis(100)).await;
            continue;
        };
        // Past the limit, a connection is closed at once.
        let Ok(place) = places.clone().try_acquire_owned() else { continue };
        let door = door.clone();
        let app = app.clone();
        let router = router.clone();
        tokio::spawn(async move {
            let _slower_without = socket.set_nodelay(true);
            METRICS.connections.inc();
            let_in(socket, &door, app, router).await;
            METRICS.connections.dec();
            drop(place);
        });
    }
    drop(listener);
    if timeout(DRAIN, places.acquire_many(CONNECTIONS as u32)).await.is_err() {
        tracing::warn!("some connections did not close in time, and are cut");
    }
}

async fn let_in(socket: TcpStream, door: &Door, app: Arc<App>, router: Router) {
    let Some(Ok(entry)) = app.stopping.run_until_cancelled(timeout(HANDSHAKE, door.entry(&socket))).await else {
        return;
    };
    match entry {
        Ok(Entry::Plain) => converse(socket, false, app, router).await,
        Ok(Entry::Tls(tls)) => {
            if let Ok(Ok(socket)) = timeout(HANDSHAKE, Box::pin(tls.accept(socket))).await {
                Box::pin(converse(socket, true, app, router)).await;
            }
        }
        Ok(Entry::Redirect) => Box::pin(redirect(socket)).await,
        Ok(Entry::Refused) => {}
        Err(error) => tracing::error!("a connection was closed: {error:#}"),
    }
}

/// Answers one request, whatever it is, with the same address over TLS.
async fn redirect(socket: TcpStream) {
    let Ok(own) = socket.local_addr() else { return };
    let service = service_fn(async |request: Request<Incoming>| {
        let path = request.uri().path_and_query().map_or("/", |path| path.as_str());
        Ok::<_, Infallible>(Redirect::temporary(&format!("https://{own}{path}")).into_response())
    });
    let mut builder = hyper::server::conn::http1::Builder::new();
    let _closed = timeout(HANDSHAKE, builder.keep_alive(false).serve_connection(TokioIo::new(socket), service)).await;
}

async fn converse(
    socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    is_tls: bool,
    app: Arc<App>,
    router: Router,
) {
    let stopping = app.stopping.clone();
    let was_used = Arc::new(AtomicBool::new(false));
    let used = was_used.clone();
    let service = service_fn(move |mut request: Request<Incoming>| {
        used.store(true, Ordering::Relaxed);
        if let Some(protocol) = api::Protocol::of(&request) {
            return in_waves(protocol.serve(app.clone(), request.map(Body::new)));
        }
        if is_tls {
            request.extensions_mut().insert(OverTls);
        }
        in_waves(router.clone().oneshot(request).boxed())
    });
    let mut builder = auto::Builder::new(TokioExecutor::new());
    builder.http1().timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(2 * SEND_BUFFER);
    // Otherwise it would copy a whole answer, and let go of the seat that counts it.
    builder.http1().writev(true);
    builder.http2().timer(TokioTimer::new()).keep_alive_interval(IDLE).keep_alive_timeout(IDLE);
    builder.http2().max_concurrent_streams(STREAMS_PER_CONNECTION).max_send_buf_size(SEND_BUFFER);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(Gathering(socket)), service));
    let idle = async move {
        sleep(IDLE).await;
        while was_used.swap(false, Ordering::Relaxed) {
            sleep(IDLE).await;
        }
    };
    // A task of its own keeps the timer and the stop signal out of every poll of the connection.
    let mut is_due = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(stopping.run_until_cancelled_owned(idle)));
    tokio::select! {
        biased;
        _ = in_waves(connection.as_mut()) => return,
        _ = &mut is_due => connection.as_mut().graceful_shutdown(),
    }
    // Open streams run on. Only a new call needs a new connection.
    let _closed = connection.await;
}
