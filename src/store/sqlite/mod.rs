//! The embedded store: one writer and a few readers on a WAL file, all off the async threads.

pub(super) mod backup;
mod dialect;
mod inserts;
mod journal;
mod pool;
mod run;
#[path = "../sql/mod.rs"]
#[expect(clippy::duplicate_mod, reason = "the queries are compiled once for each store")]
pub(super) mod sql;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use diesel::SqliteConnection;
use diesel::connection::SimpleConnection;
use diesel_migrations::{EmbeddedMigrations, MigrationHarness, embed_migrations};
use futures_util::FutureExt;

pub(super) use self::pool::Query;
use self::pool::{Pool, Sharing};
use self::run::{run_until, transact};
use super::failure::{Failure, StoreResult};
use super::lanes;
use super::migrate::{MigrationError, refuse_unknown};
use super::records::{IfMissing, PoolUse};
use super::transaction::{Call, Mode};

const MIGRATIONS: EmbeddedMigrations = embed_migrations!("migrations/sqlite");
/// Callers' reads, and the node's own: the poll and the batches of lookups.
const READERS: usize = lanes::READS + 2;

/// Keys and hashes land all over their indexes, so the writer gets a larger cache. It copies its
/// journal back only if `shorten_journal` has not. The limit gives back the space that a burst of
/// writes took.
const WRITER_SETUP: &str = "
    PRAGMA cache_size = -4096;
    PRAGMA temp_store = MEMORY;
    PRAGMA wal_autocheckpoint = 40000;
    PRAGMA journal_size_limit = 67108864;";

/// Each batch of an import changes index pages all over the file. With the usual cache and
/// journals, each of those would be written several times a batch.
const IMPORT_SETUP: &str = "
    PRAGMA cache_size = -28672;
    PRAGMA wal_autocheckpoint = 80000;
    PRAGMA journal_size_limit = 268435456;";

pub struct Sqlite {
    writer: Arc<Pool>,
    readers: Arc<Pool>,
    /// Apart, so that slow reports cannot starve redirects and logins.
    reporters: Arc<Pool>,
    journal_copier: Arc<Pool>,
}

impl Sqlite {
    pub(super) async fn open(path: &Path, if_missing: IfMissing) -> Result<Self, String> {
        let path = std::path::absolute(path).map_err(|cause| cause.to_string())?;
        let shown = path.display();
        if !path.exists() {
            if if_missing == IfMissing::Fail {
                return Err(format!("there is no database at {shown}"));
            }
            create_private(&path).map_err(|cause| format!("cannot create {shown}: {cause}"))?;
            eprintln!("Created the database {shown}");
        }
        let cause = match Self::open_file(&path, Sharing::WithOtherProcesses).await {
            Ok(sqlite) => return Ok(sqlite),
            Err(cause) => cause,
        };
        let Err(no_room) = try_to_write_beside(&path) else {
            return Err(format!("cannot open {shown}: {cause}"));
        };
        // Links can still be served from a full disk.
        let no_room = format!("nothing can be written beside {shown}: {no_room}");
        let sqlite = Self::open_file(&path, Sharing::ThisProcessOnly).await;
        let sqlite = sqlite.map_err(|cause| format!("{no_room}; SQLite says: {cause}"))?;
        tracing::warn!(
            "{no_room}. Writes fail until there is room, and no other process can open the \
             database until this one has stopped."
        );
        Ok(sqlite)
    }

    async fn open_file(path: &Path, sharing: Sharing) -> StoreResult<Self> {
        let sqlite = Self {
            writer: Pool::new(path, sharing, 1, WRITER_SETUP),
            readers: Pool::new(path, sharing, READERS, "PRAGMA cache_size = -1024"),
            reporters: Pool::new(path, sharing, lanes::REPORTS, ""),
            journal_copier: Pool::new(path, sharing, 1, ""),
        };
        // Another process may be switching the file to WAL or migrating it; SQLite fails one of
        // the two at once rather than have it wait.
        let give_up = Instant::now() + Duration::from_secs(5);
        let raced = |cause: String| {
            ["locked", "already exists", "duplicate column"].iter().any(|sign| cause.contains(sign))
        };
        let attempt = |conn: &mut _| migrate(conn).map_err(Failure::connection);
        while let Err(cause) = sqlite.writer.run(Box::new(attempt)).await {
            if !raced(cause.to_string()) || Instant::now() > give_up {
                return Err(cause);
            }
            tokio::time::sleep(Duration::from_millis(rand::random_range(10..50))).await;
        }
        sqlite.writer.check_file()?;
        sqlite.keep_temporary_files_beside(path).await;
        Ok(sqlite)
    }

    /// A large sort needs a temporary file, and a sandboxed service may have no other folder to
    /// write in. If this fails, SQLite looks in the usual places.
    async fn keep_temporary_files_beside(&self, path: &Path) {
        let Some(folder) = path.parent() else { return };
        if std::env::var_os("SQLITE_TMPDIR").is_none() {
            let folder = folder.to_string_lossy().replace('\'', "''");
            let pragma = format!("PRAGMA temp_store_directory = '{folder}'");
            let _ = self.writer.run(Box::new(move |conn| Ok(conn.batch_execute(&pragma)?))).await;
        }
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        call: Call,
        query: Query<T>,
    ) -> StoreResult<T> {
        let Call { mode, deadline, slot } = call;
        let (pool, begin) = match mode {
            Mode::Read | Mode::Poll => (&self.readers, None),
            Mode::Snapshot => (&self.readers, Some("BEGIN")),
            Mode::Report => (&self.reporters, Some("BEGIN")),
            Mode::Write | Mode::Counter | Mode::Bulk | Mode::Lengthy => {
                (&self.writer, Some("BEGIN IMMEDIATE"))
            }
        };
        let writer = mode.writes().then(|| Arc::clone(&self.writer));
        let job = move |conn: &mut SqliteConnection| {
            let _slot = slot;
            if let Some(writer) = writer {
                writer.check_file()?;
            }
            let query = |conn: &mut _| run_until(deadline.into_std(), conn, query);
            match begin {
                Some(begin) => transact(conn, begin, query),
                None => query(conn),
            }
        };
        pool.run(Box::new(job)).await
    }

    fn pools(&self) -> [&Pool; 4] {
        [&self.reporters, &self.readers, &self.journal_copier, &self.writer]
    }

    pub(super) fn pool_use(&self) -> PoolUse {
        let mut total = PoolUse { open: 0, idle: 0 };
        self.pools().iter().for_each(|pool| pool.add_use(&mut total));
        total
    }

    /// Leaves the database as one file, unless another process has it open or a query drags on.
    pub async fn close(&self) {
        let closing = async {
            for pool in self.pools() {
                pool.close().await;
            }
        };
        let _ = tokio::time::timeout(Duration::from_secs(3), closing).await;
    }

    /// Does nothing unless the journal is long. Says whether all went well; if not, a commit does
    /// the work later.
    pub async fn shorten_journal(&self) -> bool {
        match journal::is_long(&self.readers).await {
            Ok(true) => journal::shorten(&self.journal_copier, &self.writer).await.is_ok(),
            Ok(false) => true,
            Err(_) => false,
        }
    }

    /// For a process that does nothing but import. If it fails, the import is only slower.
    pub async fn tune_for_import(&self) {
        let _ = self.writer.run(Box::new(|conn| Ok(conn.batch_execute(IMPORT_SETUP)?))).await;
    }
}

fn migrate(conn: &mut SqliteConnection) -> Result<(), MigrationError> {
    refuse_unknown(conn, &MIGRATIONS)?;
    conn.run_pending_migrations(MIGRATIONS)?;
    Ok(())
}

/// SQLite says only "disk I/O error", where the system would name the cause.
fn try_to_write_beside(path: &Path) -> std::io::Result<()> {
    /// A little more than the index of a journal.
    const BYTES: usize = 64 << 10;
    let mut file = tempfile::tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(&[0; BYTES])
}

/// The file holds password hashes and the key secret, so only its owner may read it.
fn create_private(path: &Path) -> std::io::Result<()> {
    let mut options = std::fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(path).map(drop)
}

/// Runs one of the `sql` functions, whose every `await` is ready at once on this store.
pub(super) fn finish<T>(query: impl Future<Output = StoreResult<T>>) -> StoreResult<T> {
    query.now_or_never().unwrap_or_else(|| Err(Failure::connection("a query waited")))
}
