//! Accepting connections, within limits on their number and their memory.
//!
//! actix's `HttpServer` puts the same parts together, but gives no way to see what a connection
//! holds or to close one.

pub mod connections;
mod eviction;
mod socket;

use std::net::TcpListener;
use std::sync::Arc;
use std::time::Duration;

use actix_http::{HttpService, Request};
use actix_server::Server;
use actix_service::{IntoServiceFactory, ServiceFactoryExt, apply_fn_factory, map_config};
use actix_web::App;
use actix_web::dev::{AppConfig, Service, ServiceFactory, ServiceRequest, ServiceResponse};
use futures_util::future::{AbortHandle, Abortable};
use tokio::net::TcpStream;

use self::connections::Connections;
use self::socket::Socket;
use crate::limits::party::Party;
use crate::metrics::Metrics;
use crate::model::host;
use crate::per_thread;

/// Longer than the 60 s after which common proxies drop an idle connection themselves.
const KEEP_ALIVE: Duration = Duration::from_secs(75);
/// How long the rest of a refused body is read and dropped, so that its sender gets the answer.
const LINGER: Duration = Duration::from_secs(1);
const STOP_SECONDS: u64 = 10;
const WANTED_DESCRIPTORS: u64 = 16_384;
/// For the database, Redis and the runtime: so many, and a few more for each worker.
const OWN_DESCRIPTORS: usize = 64;
const OWN_DESCRIPTORS_A_WORKER: usize = 6;

/// Serves an app from `new_app` on each core until `stop`, and then finishes the requests under way.
pub fn run<Router>(
    listener: TcpListener,
    new_app: impl Fn() -> App<Router> + Clone + Send + 'static,
    metrics: &Metrics,
    stop: impl Future<Output = ()> + Send + 'static,
) -> std::io::Result<Server>
where
    Router: ServiceFactory<
            ServiceRequest,
            Config = (),
            Response = ServiceResponse,
            Error = actix_web::Error,
            InitError = (),
        > + 'static,
{
    let workers = per_thread::request_threads();
    let room = room_for_connections(workers)?;
    // Idle connections are closed before accepting has to stop.
    let connections = Connections::start(room - room / 8, metrics.connections_closed.clone());
    let builder = Server::build()
        .workers(workers)
        .max_concurrent_connections(room / workers)
        .shutdown_signal(stop)
        .shutdown_timeout(STOP_SECONDS);
    let stopping = builder.graceful_shutdown_signal();

    let worker = move || {
        per_thread::start_request_thread();
        let stopping = stopping.clone();
        let app = IntoServiceFactory::<_, Request>::into_factory(new_app());
        let app = app.map_err(|error| error.error_response());
        let http = HttpService::build()
            .keep_alive(KEEP_ALIVE)
            .client_disconnect_timeout(LINGER)
            .graceful_shutdown_signal(move || {
                let stopping = stopping.clone();
                async move { stopping.notified().await }
            })
            .on_connect_ext(|socket: &Socket, data| {
                data.insert(Arc::clone(&socket.connection));
            })
            .h1(map_config(app, |()| AppConfig::default()));
        let connections = Arc::clone(&connections);
        apply_fn_factory(http, move |stream: TcpStream, http| {
            let _ = stream.set_nodelay(true);
            let peer = stream.peer_addr().ok();
            let party = peer.map_or(Party::Node, |peer| Party::Address(host::network(peer.ip())));
            let (task, registration) = AbortHandle::new_pair();
            let connection = connections.add(party, task);
            let socket = Socket::new(stream, Arc::clone(&connections), connection);
            let serving = Abortable::new(http.call((socket, peer)), registration);
            async { serving.await.unwrap_or(Ok(())) }
        })
    };
    Ok(builder.listen("http", listener, worker)?.run())
}

/// Raises the process's limit on descriptors as far as it may, which is often far past the usual
/// 1,024.
fn room_for_connections(workers: usize) -> std::io::Result<usize> {
    let descriptors = rlimit::increase_nofile_limit(WANTED_DESCRIPTORS)?.min(WANTED_DESCRIPTORS);
    let descriptors = usize::try_from(descriptors).unwrap_or(usize::MAX);
    let own = OWN_DESCRIPTORS + OWN_DESCRIPTORS_A_WORKER * workers;
    Ok(descriptors.saturating_sub(own).max(descriptors / 2).max(workers))
}
