//! A connection that has logged in, and on which nothing is set or prepared yet.

use std::error::Error as _;

use diesel_async::AsyncPgConnection;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Connection, SimpleQueryMessage, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls;

type TlsStream = <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream;

pub struct Session {
    client: Client,
    connection: Connection<Socket, TlsStream>,
}

impl Session {
    pub async fn open(config: &Config, tls: &MakeRustlsConnect) -> Result<Self, String> {
        let (client, connection) =
            config.connect(tls.clone()).await.map_err(|cause| explain(&cause))?;
        Ok(Self { client, connection })
    }

    /// The first value that `sql` returns. Unlike diesel's queries, it prepares no statement.
    pub async fn query_value(&mut self, sql: &str) -> Result<String, String> {
        // The client's queries advance only while the connection is polled.
        let answer = tokio::select! {
            answer = self.client.simple_query(sql) => answer,
            Err(cause) = &mut self.connection => Err(cause),
        };
        let messages = answer.map_err(|cause| explain(&cause))?;
        let value = messages.iter().find_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0),
            _ => None,
        });
        value.map(Into::into).ok_or_else(|| format!("no answer to {sql}"))
    }

    pub async fn into_diesel(self) -> Result<AsyncPgConnection, String> {
        AsyncPgConnection::try_from_client_and_connection(self.client, self.connection)
            .await
            .map_err(|cause| cause.to_string())
    }
}

/// The driver's own text is only a category; the cause is in its source.
pub fn explain(error: &tokio_postgres::Error) -> String {
    let Some(cause) = error.source() else { return error.to_string() };
    tls::explain(cause).unwrap_or_else(|| cause.to_string().replace('\n', " "))
}
