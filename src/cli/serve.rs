//! `snowlink serve`: from binding the port to the last click on disk.

use std::net::TcpListener;
use std::sync::Arc;

use super::output::print;
use crate::app::{App, Fatal};
use crate::config::Settings;
use crate::model::base::Base;
use crate::store::records::IfMissing;
use crate::web;

pub async fn serve(mut settings: Settings) -> Result<(), Fatal> {
    // The port comes first, so that a second server fails before it has touched anything.
    let listener = TcpListener::bind(settings.listen)
        .map_err(|cause| format!("--listen: cannot listen on {}: {cause}", settings.listen))?;
    settings.listen = listener.local_addr()?;
    let app = Arc::new(App::open(settings, IfMissing::Create).await?);
    // A node whose disk is full can still redirect.
    let invitation = app.accounts.invite_first_admin().await.unwrap_or_else(|error| {
        tracing::warn!("there is no link for making the first admin: {error}");
        None
    });
    let server = web::server(Arc::clone(&app), listener, stop_signal()?)?;
    app.start_upkeep();

    let settings = &app.settings;
    let is_public = !settings.listen.ip().is_loopback()
        || settings.base_url.as_ref().is_some_and(Base::is_public);
    if is_public && app.site.allows_anonymous() {
        tracing::warn!(
            "anyone who can reach this server can make links on it; \
             use --anonymous false, or turn that off as an admin"
        );
    }
    let ways = app.accounts.login_ways();
    if !ways.password && !ways.sign_on {
        tracing::warn!(
            "without passwords or --oidc-issuer, only `snowlink user login` lets anyone log in"
        );
    }
    if settings.country_header.is_some() && settings.trusted_proxies.is_empty() {
        tracing::warn!("--country-header has no effect without --trusted-proxies");
    }
    tracing::info!(version = env!("CARGO_PKG_VERSION"), listen = %settings.listen, "started");
    // The set-up link is a secret, so it goes to the terminal and not through the log.
    let setup = invitation.map(|secret| {
        format!("\nMake the first admin at {}/-/setup?token={secret}", settings.base().url())
    });
    let local = Base::listening_on(settings.listen).url();
    print(format!("Snowlink is listening on {local}{}", setup.unwrap_or_default()))?;

    let served = server.await;
    app.close().await;
    tracing::info!("stopped");
    Ok(served?)
}

/// The handlers are in place when this returns, so that no early signal is fatal.
#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()> + Send + 'static> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        tracing::info!("stopping: finishing the requests under way");
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()> + Send + 'static> {
    Ok(async {
        let _ = tokio::signal::ctrl_c().await;
    })
}
