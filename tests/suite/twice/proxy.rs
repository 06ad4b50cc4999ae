//! A slow network. It delays the answer to a form until that form has been sent a second time, so
//! the browser never sees the first answer, however quick or busy the machine is.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::spawn;
use std::time::Duration;

use crate::harness::Node;

const LONGEST_DELAY: Duration = Duration::from_secs(10);

pub struct DelayingProxy {
    pub url: String,
    forms: Arc<Forms>,
}

#[derive(Default)]
struct Forms {
    paths: Mutex<Vec<String>>,
    arrival: Condvar,
}

impl DelayingProxy {
    pub fn to(node: &Node) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let proxy = Self { url, forms: Arc::default() };
        let forms = Arc::downgrade(&proxy.forms);
        let target = node.url.replace("http://", "");
        spawn(move || {
            for browser in listener.incoming().flatten() {
                let Some(forms) = forms.upgrade() else { break };
                let server = TcpStream::connect(&target).unwrap();
                spawn(move || relay(browser, server, forms));
            }
        });
        proxy
    }

    /// The path of each form that has passed, without its query.
    pub fn forms(&self) -> Vec<String> {
        self.forms.paths.lock().unwrap().clone()
    }
}

fn relay(mut browser: TcpStream, mut server: TcpStream, forms: Arc<Forms>) -> std::io::Result<()> {
    browser.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let answers = server.try_clone()?;
    let back = browser.try_clone()?;
    let waited_for = Arc::clone(&forms);
    spawn(move || pass_answers(answers, back, &waited_for));
    let mut buffer = [0; 16_384];
    while let Ok(size @ 1..) = browser.read(&mut buffer) {
        if let Some(rest) = String::from_utf8_lossy(&buffer[..size]).strip_prefix("POST ") {
            forms.paths.lock().unwrap().extend(rest.split([' ', '?']).next().map(Into::into));
            forms.arrival.notify_all();
        }
        server.write_all(&buffer[..size])?;
    }
    server.shutdown(Shutdown::Both)
}

fn pass_answers(
    mut server: TcpStream,
    mut browser: TcpStream,
    forms: &Forms,
) -> std::io::Result<()> {
    let mut buffer = [0; 16_384];
    while let Ok(size @ 1..) = server.read(&mut buffer) {
        let paths = forms.paths.lock().unwrap();
        drop(forms.arrival.wait_timeout_while(paths, LONGEST_DELAY, |paths| paths.len() % 2 == 1));
        browser.write_all(&buffer[..size])?;
    }
    browser.shutdown(Shutdown::Both)
}
