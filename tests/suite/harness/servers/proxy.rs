//! A TCP proxy to Postgres that can cut a connection between a commit and its answer.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::thread::spawn;

use super::PostgresServer;

pub struct Proxy {
    port: u16,
    cuts: Arc<AtomicU32>,
}

impl Proxy {
    pub fn to(postgres: &PostgresServer) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), cuts: Arc::default() };
        let (cuts, target) = (Arc::downgrade(&proxy.cuts), postgres.port);
        spawn(move || {
            for client in listener.incoming().flatten() {
                let Some(cuts) = cuts.upgrade() else { break };
                if let Ok(server) = TcpStream::connect(("127.0.0.1", target)) {
                    spawn(move || relay(client, server, &cuts));
                }
            }
        });
        proxy
    }

    pub fn url(&self) -> String {
        format!("postgres://snowlink@127.0.0.1:{}", self.port)
    }

    /// The next `count` commits reach Postgres, and their senders never hear of it.
    pub fn cut_commits(&self, count: u32) {
        self.cuts.store(count, SeqCst);
    }

    pub fn cuts_left(&self) -> u32 {
        self.cuts.load(SeqCst)
    }
}

fn relay(mut client: TcpStream, mut server: TcpStream, cuts: &AtomicU32) -> std::io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut answers, mut back) = (server.try_clone()?, client.try_clone()?);
    spawn(move || {
        let mut buffer = [0; 16_384];
        while let Ok(size @ 1..) = answers.read(&mut buffer)
            && back.write_all(&buffer[..size]).is_ok()
        {}
        back.shutdown(Shutdown::Both)
    });
    let mut buffer = [0; 16_384];
    while let Ok(size @ 1..) = client.read(&mut buffer) {
        let sent = &buffer[..size];
        if sent.ends_with(b"COMMIT\0")
            && cuts.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok()
        {
            client.shutdown(Shutdown::Both)?;
        }
        server.write_all(sent)?;
    }
    server.shutdown(Shutdown::Write)
}
