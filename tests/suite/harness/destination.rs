//! A site on another port to link to.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub struct Destination {
    pub url: String,
    /// The head of each request that it got.
    pub requests: Arc<Mutex<Vec<String>>>,
}

impl Destination {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let log = Arc::clone(&log);
                std::thread::spawn(move || {
                    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                    log.lock().unwrap().extend((!head.is_empty()).then(|| head.join("\n")));
                    let _ = stream.write_all(
                        b"HTTP/1.0 200 OK\r\ncontent-type: text/html\r\n\r\n<h1>Arrived</h1>",
                    );
                });
            }
        });
        Self { url, requests }
    }
}
