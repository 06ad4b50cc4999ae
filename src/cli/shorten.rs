//! `snowlink shorten`: on the database, or by asking a running server.

use std::time::Duration;

use clap::Args;
use reqwest::header;
use serde::Deserialize;
use serde_json::json;

use super::output::print;
use super::with_app::with_app;
use crate::app::{App, Fatal};
use crate::caller::Caller;
use crate::config::Settings;
use crate::http_client;
use crate::links::input::LinkInput;
use crate::model::base::Base;
use crate::model::text;
use crate::store::DatabaseUrl;
use crate::store::records::IfMissing;

const TOKEN: &str = "SNOWLINK_TOKEN";
const TIME_ALLOWED: Duration = Duration::from_secs(30);
/// Of what a server says, which may be any program.
const SHOWN_CHARS: usize = 2000;

#[derive(Args)]
pub struct ShortenCommand {
    url: String,
    /// A key of your own choice
    #[arg(long)]
    key: Option<String>,
    /// Ask the running server at this address, with the token in SNOWLINK_TOKEN, and use no database
    #[arg(long, value_name = "BASE")]
    pub server: Option<Base>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Link { short_url: String },
    Problem { detail: String },
}

impl ShortenCommand {
    pub async fn run(self, settings: Settings) -> Result<(), Fatal> {
        if let Some(server) = &self.server {
            return print(self.ask(&server.url()).await?);
        }
        with_app(settings, IfMissing::Create, async |app| self.store(app).await).await
    }

    async fn store(self, app: &App) -> Result<(), Fatal> {
        let caller = Caller::operator(app.settings.base());
        let input = LinkInput { key: self.key.map(Some), ..LinkInput::url(self.url) };
        let link = app.links.create(&caller, input).await?.link;
        print(caller.base.short_url(&app.site.current(), &link))?;
        // A file without users is hardly the database of a server that has a public address.
        if let DatabaseUrl::Sqlite(file) = app.settings.database()?
            && let Some(base) = &app.settings.base_url
            && !app.accounts.has_users().await?
        {
            eprintln!(
                "warning: the link is stored in {}, and works only if the server at {base} runs on that \
                 file. To ask that server for a link, use --server {base}",
                file.display(),
                base = base.url()
            );
        }
        Ok(())
    }

    async fn ask(&self, server: &str) -> Result<String, Fatal> {
        let mut request = http_client::builder(TIME_ALLOWED)
            .build()?
            .post(format!("{server}/shorten"))
            .header(header::CONTENT_TYPE, "application/json")
            .body(json!({"url": self.url, "key": self.key}).to_string());
        let token = std::env::var(TOKEN).ok().filter(|token| !token.trim().is_empty());
        if let Some(token) = &token {
            request = request.bearer_auth(token.trim());
        }
        let no_answer = |error: reqwest::Error| {
            if error.is_builder() {
                return format!("{TOKEN} holds characters that no token has.");
            }
            format!("no answer from {server}: {}", http_client::cause(&error))
        };
        let response = request.send().await.map_err(no_answer)?;
        let status = response.status();
        if status.is_redirection()
            && let Some(location) = response.headers().get(header::LOCATION)
        {
            let elsewhere = text::brief(&String::from_utf8_lossy(location.as_bytes()), SHOWN_CHARS);
            return Err(format!(
                "{server} redirects to {elsewhere}. Give --server the address that answers."
            )
            .into());
        }
        match serde_json::from_slice(&response.bytes().await.map_err(no_answer)?) {
            Ok(Answer::Link { short_url }) if status.is_success() => Ok(short_url),
            Ok(Answer::Problem { .. }) if status == 401 && token.is_none() => {
                Err(format!("{server} needs an API token. Put one in {TOKEN}.").into())
            }
            // The path was taken for a short link.
            Ok(Answer::Problem { .. }) if [404, 405, 415].contains(&status.as_u16()) => {
                Err(format!("there is no API at {server}. Check the address's path.").into())
            }
            Ok(Answer::Problem { detail }) => Err(text::brief(&detail, SHOWN_CHARS).into()),
            Ok(Answer::Link { .. }) | Err(_) => {
                Err(format!("{server} answered {status}, and not as Snowlink does.").into())
            }
        }
    }
}
