//! A program on loopback that takes webhooks.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::process::free_port;
use super::{Client, Value, json, within};

/// Lets a node reach a receiver.
pub const LOOPBACK: [&str; 2] = ["--webhook-networks", "127.0.0.1"];

#[derive(Clone)]
pub enum Answer {
    Status(u16),
    /// 400 if the body holds this text, and else 204.
    Refusing(&'static str),
    RedirectTo(String),
    /// A 200 whose body never ends.
    Endless,
    Never,
}

#[derive(Clone, serde::Serialize)]
pub struct Request {
    pub headers: BTreeMap<String, String>,
    pub body: String,
    /// Whether it was answered with a success.
    pub is_taken: bool,
}

pub struct Receiver {
    pub port: u16,
    pub url: String,
    answer: Arc<Mutex<Answer>>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Receiver {
    /// Connections are refused until it is started.
    pub fn stopped() -> Self {
        let port = free_port();
        let answer = Arc::new(Mutex::new(Answer::Status(204)));
        Self {
            port,
            url: format!("http://127.0.0.1:{port}/hook"),
            answer,
            requests: Arc::default(),
        }
    }

    pub fn started() -> Self {
        let receiver = Self::stopped();
        receiver.start();
        receiver
    }

    pub fn answering(answer: Answer) -> Self {
        let receiver = Self::started();
        receiver.answer(answer);
        receiver
    }

    pub fn start(&self) {
        let listener = TcpListener::bind(("127.0.0.1", self.port)).unwrap();
        let answer = Arc::clone(&self.answer);
        let requests = Arc::clone(&self.requests);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let answer = Arc::clone(&answer);
                let requests = Arc::clone(&requests);
                std::thread::spawn(move || serve(&stream, &answer, &requests));
            }
        });
    }

    pub fn answer(&self, answer: Answer) {
        *self.answer.lock().unwrap() = answer;
    }

    /// Adds a webhook that leads here, and returns its JSON.
    pub async fn subscribe(&self, user: &Client, events: &[&str]) -> Value {
        user.post("/api/v1/webhooks", json!({"url": self.url, "events": events}))
            .await
            .is(201)
            .json()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    /// Those that it has taken, each once and in the order of their IDs.
    pub fn events(&self) -> Vec<Value> {
        let taken = self.requests().into_iter().filter(|request| request.is_taken);
        let by_id: BTreeMap<_, _> =
            taken.map(|one| (one.headers["webhook-id"].clone(), one.body)).collect();
        by_id.values().map(|body| serde_json::from_str(body).unwrap()).collect()
    }

    pub async fn await_events(&self, count: usize) -> Vec<Value> {
        within(40, &format!("{count} events"), async || self.events().len() >= count).await;
        self.events()
    }
}

/// Ends with its connection.
fn serve(
    mut stream: &TcpStream,
    answer: &Mutex<Answer>,
    requests: &Mutex<Vec<Request>>,
) -> Option<()> {
    let mut reader = BufReader::new(stream);
    loop {
        let head =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let header =
            |line: String| line.split_once(": ").map(|(name, value)| (name.into(), value.into()));
        let headers: BTreeMap<String, String> = head.filter_map(header).collect();
        headers.get("host")?;
        let mut body =
            vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
        reader.read_exact(&mut body).ok()?;
        let body = String::from_utf8(body).unwrap();
        let answer = answer.lock().unwrap().clone();
        let status = match answer {
            Answer::Status(status) => status,
            Answer::Refusing(text) if body.contains(text) => 400,
            Answer::Refusing(_) => 204,
            Answer::RedirectTo(_) => 307,
            Answer::Endless => 200,
            Answer::Never => 0,
        };
        let is_taken = (200..300).contains(&status);
        requests.lock().unwrap().push(Request { headers, body, is_taken });
        let headers = match &answer {
            Answer::Status(_) | Answer::Refusing(_) => "content-length: 0".into(),
            Answer::RedirectTo(url) => format!("location: {url}\r\ncontent-length: 0"),
            Answer::Endless => "connection: close".into(),
            Answer::Never => continue,
        };
        let head = format!("HTTP/1.1 {status} X\r\n{headers}\r\n\r\n");
        stream.write_all(head.as_bytes()).ok()?;
        if let Answer::Endless = answer {
            std::io::copy(&mut std::io::repeat(b'x'), &mut stream).ok()?;
        }
    }
}
