//! The baseline: nginx with two workers and no access log, answering 301 from a static map.

use std::process::Command;

use nix::sys::signal::Signal;
use tempfile::TempDir;

use crate::data;
use crate::harness::Client;
use crate::harness::process::{Process, free_port, wait_for_port};
use crate::rounds::{Round, cpu_seconds};
use crate::work::{FEW_LINKS, Work};

const WORKERS: usize = 2;
const WORK: Work = Work::Visit(FEW_LINKS);

pub struct Nginx {
    process: Process,
    url: String,
    script: Vec<String>,
    _folder: TempDir,
}

impl Nginx {
    pub async fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let port = free_port();
        std::fs::write(folder.path().join("nginx.conf"), config(port)).unwrap();
        let mut command = Command::new("nginx");
        command.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path());
        let nginx = Self {
            process: Process::spawn(&mut command),
            url: format!("http://127.0.0.1:{port}"),
            script: WORK.script(folder.path(), ""),
            _folder: folder,
        };
        wait_for_port(port);
        Client::new(&nginx.url).visit(&data::key(7)).await.leads_to(&data::url(7));
        WORK.run(&nginx.url, 1, &nginx.script);
        nginx
    }

    pub fn round(&self, seconds: u32) -> Round {
        let before = self.cpu_seconds();
        let run = WORK.run(&self.url, seconds, &self.script);
        Round::new(run, self.cpu_seconds() - before)
    }

    fn cpu_seconds(&self) -> f64 {
        let master = self.process.pid();
        let workers = std::fs::read_to_string(format!("/proc/{master}/task/{master}/children"));
        let times: Vec<_> = workers.unwrap().split_whitespace().map(cpu_seconds).collect();
        assert_eq!(times.len(), WORKERS);
        times.iter().sum()
    }
}

impl Drop for Nginx {
    /// Killing it outright would leave its workers running.
    fn drop(&mut self) {
        self.process.end(Signal::SIGTERM);
    }
}

fn config(port: u16) -> String {
    let entry = |number| format!("/{} {};\n", data::key(number), data::url(number));
    let map: String = (0..FEW_LINKS).map(entry).collect();
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path .;"));
    format!(
        "daemon off; worker_processes {WORKERS}; pid nginx.pid; events {{}}
         http {{
             access_log off; keepalive_requests 1000000000; {}
             map_hash_max_size 262144; map_hash_bucket_size 128;
             map $uri $target {{ {map} }}
             server {{
                 listen 127.0.0.1:{port} reuseport;
                 if ($target) {{ return 301 $target; }}
                 return 404;
             }}
         }}",
        temporary.concat()
    )
}
