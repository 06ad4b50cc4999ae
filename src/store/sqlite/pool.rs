//! A few SQLite connections, each with a thread of its own.
//!
//! On a shared pool of threads, a connection's working memory would be left behind in the
//! allocator's arena of every thread that it had visited.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, mpsc};

use diesel::connection::SimpleConnection;
use diesel::{Connection, SqliteConnection};
use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::sync::{Semaphore, oneshot};

use crate::store::failure::{Failure, StoreResult};
use crate::store::records::PoolUse;

/// `busy_timeout` stays under a write's deadline, so that a locked file is reported as such. A
/// create rewrites a whole page in each of two indexes, so a new file gets small pages.
const SETUP: &str = "
    PRAGMA busy_timeout = 2000;
    PRAGMA page_size = 2048;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;";

const GONE: &str = "the database file is gone";

pub type Query<T> = Box<dyn FnOnce(&mut SqliteConnection) -> StoreResult<T> + Send>;
type Job = Box<dyn FnOnce() + Send>;

/// Where SQLite keeps the index of its journal.
#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    /// In a file beside the database, which lets other processes open it too.
    WithOtherProcesses,
    /// In memory, which needs no room on the disk.
    ThisProcessOnly,
}

pub struct Pool {
    path: PathBuf,
    sharing: Sharing,
    setup: &'static str,
    size: usize,
    turns: Arc<Semaphore>,
    /// The last one used is the next, so a quiet server keeps just one warm.
    idle: Mutex<Vec<Worker>>,
    /// Which file the path named at the first check.
    file: OnceLock<u64>,
}

/// The connection stays here and not in its thread, so that dropping the pool closes it, which
/// folds the WAL back into the database file.
struct Worker {
    conn: Option<SqliteConnection>,
    thread: mpsc::Sender<Job>,
}

impl Worker {
    fn start() -> StoreResult<Self> {
        let (thread, jobs) = mpsc::channel::<Job>();
        let builder = std::thread::Builder::new().name("sqlite".into());
        builder.spawn(|| jobs.into_iter().for_each(|job| job())).map_err(Failure::connection)?;
        Ok(Self { conn: None, thread })
    }
}

impl Pool {
    /// `setup` holds more pragmas for each connection.
    pub fn new(path: &Path, sharing: Sharing, size: usize, setup: &'static str) -> Arc<Self> {
        let turns = Arc::new(Semaphore::new(size));
        let idle = Mutex::default();
        Arc::new(Self {
            path: path.into(),
            sharing,
            setup,
            size,
            turns,
            idle,
            file: OnceLock::new(),
        })
    }

    /// Once `query` has begun it runs to its end, even if the caller stops waiting.
    pub async fn run<T: Send + 'static>(self: &Arc<Self>, query: Query<T>) -> StoreResult<T> {
        let turn = Arc::clone(&self.turns).acquire_owned().await.map_err(Failure::connection)?;
        let idle = self.idle.lock().pop();
        let mut worker = idle.map_or_else(Worker::start, Ok)?;
        let pool = Arc::clone(self);
        let thread = worker.thread.clone();
        let (reply, answer) = oneshot::channel();
        let job = move || {
            let conn = worker.conn.take().map_or_else(|| pool.connect(), Ok);
            let outcome = conn.and_then(|conn| query(worker.conn.insert(conn)));
            // After a failure, a transaction may be left open; closing the connection ends it.
            if !matches!(outcome, Ok(_) | Err(Failure::Refused(_))) {
                worker.conn = None;
            }
            pool.idle.lock().push(worker);
            drop((turn, pool));
            let _ = reply.send(outcome);
        };
        thread.send(Box::new(job)).map_err(Failure::connection)?;
        answer.await.map_err(Failure::connection)?
    }

    fn connect(&self) -> StoreResult<SqliteConnection> {
        // SQLite would quietly start an empty database in the place of one that was moved away.
        if !self.path.exists() {
            return Err(Failure::connection(GONE));
        }
        let path = self.path.to_string_lossy();
        let conn = SqliteConnection::establish(&match self.sharing {
            Sharing::WithOtherProcesses => path.into_owned(),
            Sharing::ThisProcessOnly => {
                format!("file:{}?vfs=unix-excl", utf8_percent_encode(&path, NON_ALPHANUMERIC))
            }
        });
        let mut conn = conn.map_err(Failure::connection)?;
        conn.batch_execute(SETUP)?;
        conn.batch_execute(self.setup)?;
        Ok(conn)
    }

    /// A connection outlives its file's name, and would go on committing where nobody looks.
    pub fn check_file(&self) -> StoreResult<()> {
        let file = file_number(&self.path).map_err(|_| Failure::connection(GONE))?;
        if *self.file.get_or_init(|| file) != file {
            return Err(Failure::connection("the database file was replaced; restart this node"));
        }
        Ok(())
    }

    /// Waits for the queries under way, and closes the connections. Later queries wait for ever, so
    /// that a background chore cannot open the file again while the process ends.
    pub async fn close(&self) {
        if let Ok(all) = self.turns.acquire_many(self.size.try_into().unwrap_or(1)).await {
            all.forget();
        }
        self.idle.lock().clear();
    }

    pub fn add_use(&self, total: &mut PoolUse) {
        let idle = self.idle.lock().len();
        total.idle += idle;
        total.open += idle + self.size - self.turns.available_permits();
    }
}

#[cfg(unix)]
fn file_number(path: &Path) -> std::io::Result<u64> {
    path.metadata().map(|file| std::os::unix::fs::MetadataExt::ino(&file))
}

/// Windows lets nobody replace an open database.
#[cfg(not(unix))]
fn file_number(path: &Path) -> std::io::Result<u64> {
    path.metadata().map(|_| 0)
}
